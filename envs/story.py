"""What a ruleset says about its duels in words and dice. Plain Python, off the hot path."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from certamen.envs.actions import Actions
from certamen.envs.dice import Dice, Throw, shown
from certamen.envs.engine.contract import BOTH, CHANCE


@dataclass(frozen=True)
class Event:
    """One move of a duel: an action, the two secret actions, or a chance outcome with its dice."""

    mover: int
    moves: tuple[int, ...]
    before: Any
    after: Any
    throws: tuple[Throw, ...] = ()
    forced: bool = False

    @property
    def move(self) -> int:
        return self.moves[0]


class Story:
    """Tells a duel as `viewer` (a side, or None for someone who sees everything) may know it.

    A ruleset must define `roll`. The other methods have plain defaults.
    """

    def __init__(self, document: Any, setup: Any, actions: Actions, viewer: int | None = None) -> None:
        self.document = document
        self.setup = setup
        self.actions = actions
        self.viewer = viewer

    def roll(self, state: Any, dice: Dice) -> int:
        """Throw the dice that this position calls for, and return the outcome that they show."""
        raise NotImplementedError

    def name(self, state: Any, side: int) -> str:
        return str(self.document.duelists[side].name)

    def label(self, action: int) -> str:
        """The action as people read it, where the scenario has its own names for things."""
        return self.actions.names[action]

    def opening(self) -> list[str]:
        """Who duels, before the first move."""
        return []

    def tell(self, event: Event) -> list[str]:
        if event.mover == CHANCE:
            return [f"The dice show {shown(event.throws)}."]
        sides = (0, 1) if event.mover == BOTH else (event.mover,)
        return [
            f"{self.name(event.before, side)} chooses {self.label(action)}."
            for side, action in zip(sides, event.moves, strict=True)
        ]

    def status(self, state: Any) -> list[str]:
        """The position at a glance."""
        return []

    def aftermath(self, events: Sequence[Event]) -> list[str]:
        """What follows from the finished duel, beyond who won."""
        return []


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def successes(count: int) -> str:
    return counted(count, "success", "successes")
