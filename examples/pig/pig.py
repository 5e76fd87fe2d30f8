"""Pig, as a ruleset from outside the package. Roll a die as often as you dare: a 1 loses the turn's points.

Try `certamen --plugin examples/pig/pig.py solve pig`.
"""

import sys
from pathlib import Path
from typing import Annotated

import certamen
from certamen import kit

ACTIONS = kit.Actions()
ROLL = ACTIONS.add("roll", "Roll again.")
HOLD = ACTIONS.add("hold", "Bank the turn's points, and pass the die.")
MAX_OUTCOMES = 6
MAX_TARGET = 500


class Player(kit.Record):
    head_start: kit.Int16


class Setup(kit.Record):
    target: kit.Int16
    duelists: Annotated[list[Player], 2]


class State(kit.Record):
    needed: Annotated[list[kit.Int16], 2]
    points: kit.Int16
    player: kit.Int8
    rolling: kit.Flag


class View(kit.Record):
    needed: Annotated[float, kit.Feature("Points that I still need to bank.", MAX_TARGET, unit=32)]
    foe_needed: Annotated[float, kit.Feature("Points that the foe needs.", MAX_TARGET, unit=32)]
    points: Annotated[float, kit.Feature("Points at risk in this turn.", MAX_TARGET + 6, unit=16)]


def start(setup: Setup, state: State) -> None:
    for side in range(2):
        state.needed[side] = max(setup.target - setup.duelists[side].head_start, 1)
    state.rolling = True


def mover(setup: Setup, state: State) -> int:
    if state.points >= state.needed[state.player]:
        return kit.NOBODY
    return kit.CHANCE if state.rolling else state.player


def legal(setup: Setup, state: State, side: int, actions: kit.Array) -> int:
    actions[0], actions[1] = ROLL, HOLD
    return 2


def chances(setup: Setup, state: State, odds: kit.Array) -> int:
    for face in range(6):
        odds[face] = 1 / 6
    return 6


def act(setup: Setup, state: State, side: int, action: int) -> None:
    state.rolling = True
    if action == HOLD:
        state.needed[side] -= state.points
        state.points, state.player = 0, 1 - side


def resolve(setup: Setup, state: State, outcome: int) -> None:
    if outcome == 0:
        state.points, state.player = 0, 1 - state.player
    else:
        state.points += outcome + 1
        state.rolling = False


def winner(setup: Setup, state: State) -> int:
    return state.player


def observe(setup: Setup, state: State, side: int, view: View) -> None:
    view.needed, view.foe_needed, view.points = state.needed[side], state.needed[1 - side], state.points


class PigRules(kit.Section):
    target: kit.Whole = kit.number("points that win", 1, MAX_TARGET, 100)


class PigSheet(kit.Sheet):
    head_start: kit.Whole = kit.number("points banked at the start", 0, MAX_TARGET, 0)


class PigDocument(kit.Document):
    rules: PigRules = PigRules()
    duelists: list[PigSheet]


class PigStory(kit.Story):
    def roll(self, state: State, dice: kit.Dice) -> int:
        return dice.throw(state.player, "the die", 6)[0] - 1

    def status(self, state: State) -> list[str]:
        needs = [f"{self.name(state, side)} needs {state.needed[side]}" for side in (0, 1)]
        return [*needs, f"{self.name(state, state.player)} has {state.points} at risk"]


certamen.register_ruleset(
    kit.Ruleset(
        "pig", "Roll as often as you dare", (sys.modules[__name__],), PigDocument, PigStory, Path(__file__).parent
    )
)
