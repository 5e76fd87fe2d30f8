"""Ritual combat on a pattern."""

from pathlib import Path

from certamen.envs.circles import canonical, draw, rules, view
from certamen.envs.circles.document import CirclesDocument
from certamen.envs.circles.story import CirclesStory
from certamen.envs.ruleset import Ruleset

RULESET = Ruleset(
    name="circles",
    title="Ritual combat on a pattern",
    modules=(canonical, draw, rules, view),
    document=CirclesDocument,
    story=CirclesStory,
    scenarios=Path(__file__).parent / "scenarios",
)
