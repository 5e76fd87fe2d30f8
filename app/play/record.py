"""A duel and who plays it: all that a saved file holds."""

from dataclasses import dataclass

from certamen.envs.engine.contract import NOBODY
from certamen.envs.playthrough import Playthrough

PERSON = "person"
MAX_MOVES = 20_000


@dataclass
class DuelRecord:
    """`players` has PERSON or an agent's name for each side. `resigned` is the side that gave up, if one did."""

    duel: Playthrough
    players: tuple[str, ...]
    real_dice: bool = False
    resigned: int | None = None

    @property
    def people(self) -> list[int]:
        return [side for side, player in enumerate(self.players) if player == PERSON]

    @property
    def over(self) -> bool:
        return self.resigned is not None or self.duel.mover == NOBODY

    @property
    def title(self) -> str:
        return self.duel.scenario.document.title or self.duel.ruleset.title

    @property
    def onlooker(self) -> int | None:
        """The viewer whose knowledge every person at the screen shares; None (all) if only agents play."""
        return max(self.people, key=lambda side: len(self.duel.story(side).hidden_tables()), default=None)

    @property
    def has_secrets(self) -> bool:
        """Whether the scenario holds something that a person at the screen may not know."""
        return bool(self.duel.story(self.onlooker).hidden_tables())

    def ending(self, viewer: int | None) -> list[str]:
        """The verdict and then the aftermath, or nothing while the duel goes on."""
        duel, story = self.duel, self.duel.story(viewer)
        if self.resigned is not None:
            winner = 1 - self.resigned
            return [story.verdict(duel.state, winner), f"{story.name(duel.state, self.resigned)} resigned."]
        return [story.verdict(duel.state, duel.winner), *story.aftermath(duel.events)] if self.over else []
