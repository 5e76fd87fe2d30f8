"""The Duel Arcane with Sword and Shield Arcana."""

from pathlib import Path

from certamen.envs.classic import draw, rules, view
from certamen.envs.classic.document import ClassicDocument
from certamen.envs.classic.story import ClassicStory
from certamen.envs.ruleset import Ruleset

RULESET = Ruleset(
    name="classic",
    title="The Duel Arcane with Sword and Shield Arcana",
    modules=(draw, rules, view),
    document=ClassicDocument,
    story=ClassicStory,
    scenarios=Path(__file__).parent / "scenarios",
)
