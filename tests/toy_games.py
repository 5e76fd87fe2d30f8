"""Small games with known answers, added as a user would add them."""

import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

import certamen
from certamen import kit
from certamen.registration import import_plugin

EXAMPLES = Path(__file__).parent.parent / "examples"
REFERENCE = Path(__file__).parent / "reference"
PLAYERS = [{"name": "First"}, {"name": "Second"}]
SIZE = 6


def pig(target):
    import_plugin(str(EXAMPLES / "pig" / "pig.py"))
    return certamen.load_scenario({"ruleset": "pig", "rules": {"target": target}, "duelists": PLAYERS})


# One secret move, paid from a matrix. With chance `replay`, it is void and is played again.
ACTIONS = kit.Actions()
PICK = ACTIONS.grid("Pick a row or a column.", pick=range(SIZE))
MAX_OUTCOMES = 2
PICKING, ROLLING, OVER = range(3)


class Player(kit.Record):
    picks: kit.Int8


class Setup(kit.Record):
    replay: kit.Float64
    payoffs: Annotated[list[kit.Float64], SIZE * SIZE]
    duelists: Annotated[list[Player], 2]


class State(kit.Record):
    phase: kit.Int8
    cell: kit.Int8


class View(kit.Record):
    side: Annotated[float, kit.Feature("Which side I am.")]


def start(setup, state):
    state.phase = PICKING


def mover(setup, state):
    return kit.BOTH if state.phase == PICKING else kit.CHANCE if state.phase == ROLLING else kit.NOBODY


def legal(setup, state, side, actions):
    for pick in range(setup.duelists[side].picks):
        actions[pick] = PICK + pick
    return setup.duelists[side].picks


def chances(setup, state, odds):
    odds[0], odds[1] = 1 - setup.replay, setup.replay
    return 2


def act(setup, state, side, action):
    pass


def reveal(setup, state, first, second):
    state.phase, state.cell = ROLLING, SIZE * (first - PICK) + second - PICK


def resolve(setup, state, outcome):
    state.phase = PICKING if outcome else OVER
    state.cell *= 1 - outcome


def returns(setup, state):
    return setup.payoffs[state.cell]


def winner(setup, state):
    return 0 if returns(setup, state) > 0 else 1 if returns(setup, state) < 0 else kit.NONE


def observe(setup, state, side, view):
    view.side = side


class MatrixRules(kit.Section):
    replay: float
    payoffs: list[list[float]]

    def pack(self, record):
        record.replay = self.replay
        for index, row in enumerate(self.payoffs):
            record.payoffs[SIZE * index : SIZE * index + len(row)] = row


class MatrixSheet(kit.Sheet):
    picks: int


class MatrixDocument(kit.Document):
    rules: MatrixRules
    duelists: list[MatrixSheet]


def matrix_game(payoffs, replay=0.0):
    if "matrix" not in certamen.envs.registry.ruleset_names():
        rules = SimpleNamespace(**vars(sys.modules[__name__]))
        certamen.register_ruleset(kit.Ruleset("matrix", "A matrix game", (rules,), MatrixDocument, kit.Story, Path()))
    sheets = [player | {"picks": picks} for player, picks in zip(PLAYERS, (len(payoffs), len(payoffs[0])), strict=True)]
    return certamen.load_scenario(
        {"ruleset": "matrix", "rules": {"replay": replay, "payoffs": payoffs}, "duelists": sheets}
    )
