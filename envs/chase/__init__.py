"""The Duel Arcane as a race for successes."""

from pathlib import Path

from certamen.envs.chase import canonical, draw, rules, view
from certamen.envs.chase.document import ChaseDocument
from certamen.envs.chase.story import ChaseStory
from certamen.envs.ruleset import Ruleset

RULESET = Ruleset(
    name="chase",
    title="The Duel Arcane as a race for successes",
    modules=(canonical, draw, rules, view),
    document=ChaseDocument,
    story=ChaseStory,
    scenarios=Path(__file__).parent / "scenarios",
)
