"""A ruleset with known answers, and with no heuristic, bot or notes.

The sides play rock-paper-scissors for `stake`, each in a hat that does nothing. Then each tries for one point with a
blade: the sharp one is planted to be dominant, and the rusty one to be a trap. A `keen` duelist hits more often.
"""

import sys
from pathlib import Path
from typing import Annotated

from certamen import kit

ACTIONS = kit.Actions()
THROW = ACTIONS.grid("Throw a hand, wearing a hat.", hand=("rock", "paper", "scissors"), hat=("red", "blue"))
BLADE = ACTIONS.grid("Try for a point.", blade=("rusty", "plain", "sharp"))
MAX_OUTCOMES = 2
HIT_CHANCES = (0.1, 0.4, 0.8)


class Fencer(kit.Record):
    keen: kit.Int8


class Setup(kit.Record):
    stake: kit.Float64
    duelists: Annotated[list[Fencer], 2]


class State(kit.Record):
    step: kit.Int8  # the throw; then for each side a choice and a roll
    thrown: kit.Int8
    lead: kit.Int8
    blade: kit.Int8


class View(kit.Record):
    lead: Annotated[float, kit.Feature("Side 0's lead in points.", 1, -1)]


def start(setup, state):
    pass


def mover(setup, state):
    return (kit.BOTH, 0, kit.CHANCE, 1, kit.CHANCE, kit.NOBODY)[state.step]


def legal(setup, state, side, actions):
    first, count = (BLADE, 3) if state.step else (THROW, 6)
    for index in range(count):
        actions[index] = first + index
    return count


def chances(setup, state, odds):
    odds[1] = HIT_CHANCES[state.blade] + 0.05 * setup.duelists[state.step // 4].keen
    odds[0] = 1 - odds[1]
    return 2


def act(setup, state, side, action):
    state.blade, state.step = action - BLADE, state.step + 1


def reveal(setup, state, first, second):
    state.thrown, state.step = ((first - THROW) // 2 - (second - THROW) // 2 + 4) % 3 - 1, 1


def resolve(setup, state, outcome):
    state.lead += outcome if state.step == 2 else -outcome
    state.blade, state.step = 0, state.step + 1


def returns(setup, state):
    return state.lead + setup.stake * state.thrown


def winner(setup, state):
    return kit.NONE if state.lead == 0 else int(state.lead < 0)


def observe(setup, state, side, view):
    view.lead = state.lead


class PlantedRules(kit.Section):
    stake: kit.Real = kit.number("what the throw wins", 0, 1, 0.3)


class PlantedSheet(kit.Sheet):
    keen: kit.Whole = kit.number("5% more to hit", 0, 2, 0)


class PlantedDocument(kit.Document):
    rules: PlantedRules = PlantedRules()
    duelists: list[PlantedSheet]


RULESET = kit.Ruleset("planted", "Known answers", (sys.modules[__name__],), PlantedDocument, kit.Story, Path())
PLANTED = {"ruleset": "planted", "duelists": [{"name": "Ash"}, {"name": "Birch"}]}
