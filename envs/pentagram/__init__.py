"""Technique cards and aggression."""

from pathlib import Path

from certamen.envs.pentagram import draw, rules, view
from certamen.envs.pentagram.document import PentagramDocument
from certamen.envs.pentagram.story import PentagramStory
from certamen.envs.ruleset import Ruleset

RULESET = Ruleset(
    name="pentagram",
    title="Technique cards and aggression",
    modules=(draw, rules, view),
    document=PentagramDocument,
    story=PentagramStory,
    scenarios=Path(__file__).parent / "scenarios",
)
