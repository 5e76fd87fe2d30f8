"""Sorcerers contend for a spell."""

from pathlib import Path

from certamen.envs.ruleset import Ruleset
from certamen.envs.struggle import canonical, draw, rules, view
from certamen.envs.struggle.document import StruggleDocument
from certamen.envs.struggle.story import StruggleStory

RULESET = Ruleset(
    name="struggle",
    title="Sorcerers contend for a spell",
    modules=(canonical, draw, rules, view),
    document=StruggleDocument,
    story=StruggleStory,
    scenarios=Path(__file__).parent / "scenarios",
)
