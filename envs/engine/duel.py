"""The records that the engine keeps for each duel, and the loop that plays one until someone outside must move."""

from typing import Annotated, Any

import numpy as np

from certamen.envs.engine.contract import BOTH, CHANCE, NOBODY, NONE, rules
from certamen.envs.engine.network import Net, Signals, weigh_actions
from certamen.envs.engine.records import OVERLAY, Array, Flag, Float32, Float64, Int8, Int16, Int64, Record, UInt64
from certamen.envs.engine.stream import Stream, between, next_word, pick, scramble, uniform

# What plays a seat: a network, an agent outside the kernel, even chances, or (from 1 up) a style of the policy.
NETWORK, OUTSIDE, UNIFORM = -2, -1, 0

PAUSED = 5
"""In `Duel.asked`: stopped after one move, because the table is tracing."""


class Position(Record):
    """All that an agent may be handed: no random stream, and no secret choice."""

    setup: Annotated[Any, "setup"]
    setup_words: Annotated[list[UInt64], "setup_words", OVERLAY]
    state: Annotated[Any, "state"]
    state_words: Annotated[list[UInt64], "state_words", OVERLAY]
    side: Int64


class Duel(Record):
    position: Position
    deals: Stream  # seeds the other streams anew for each duel
    dice: Stream
    choices: Annotated[list[Stream], 2]
    chosen: Annotated[list[Int16], 2]  # by side, until it is played or revealed
    asked: Int8  # the side that the duel waits for, PAUSED, or NOBODY once it is over
    home: Int8  # the side that seat 0 plays; seat 1 plays the other
    wanted_home: Int8  # or NONE, to draw it for each duel
    drawn: Flag  # whether each duel draws a new setup
    kept: Int8  # the sheet that draws leave alone, or NONE
    stage: Int8  # for the environments
    steps: Int64  # likewise
    decisions: Int64  # choices among two or more actions, by both sides
    kept_sheet: Annotated[Any, "sheet"]


class Table(Record):
    """Settings that a batch shares, and one thread's scratch space."""

    signals: Signals  # first, to start on a cache line
    styles: Annotated[list[Int16], 2]  # by seat
    tracing: Flag
    last_mover: Int8
    last_moves: Annotated[list[Int16], 2]
    count: Int64  # how many of `actions` are legal for the side last asked
    stream: Stream
    actions: Annotated[Array, "actions"]
    odds: Annotated[Array, "odds"]
    seen: Annotated[Any, "view"]
    seen_floats: Annotated[list[Float32], "view_floats", OVERLAY]
    scale: Annotated[list[Float32], "view_floats"]
    nets: Annotated[list[Net], 2]  # by seat


class Result(Record):
    """How a duel ended for seat 0."""

    earned: Float64
    outcome: Int8  # 1 won, -1 lost, 0 drawn


def open_position(position: Position) -> None:
    for word in range(len(position.state_words)):
        position.state_words[word] = np.uint64(0)
    rules.start(position.setup, position.state)


def draw_setup(position: Position, stream: Stream, kept: int, kept_sheet: Any) -> None:
    for word in range(len(position.setup_words)):
        position.setup_words[word] = np.uint64(0)
    if kept != NONE:
        position.setup.duelists[kept] = kept_sheet
    rules.draw(position.setup, stream, kept)
    rules.derive(position.setup)


def deal(duel: Duel, table: Table) -> None:
    """Begin the next duel in this slot."""
    key = next_word(duel.deals)
    duel.dice.counter = scramble(key ^ np.uint64(1))
    duel.choices[0].counter = scramble(key ^ np.uint64(2))
    duel.choices[1].counter = scramble(key ^ np.uint64(3))
    duel.home = int(key & np.uint64(1)) if duel.wanted_home == NONE else duel.wanted_home
    if duel.drawn:
        table.stream.counter = scramble(key ^ np.uint64(4))
        draw_setup(duel.position, table.stream, duel.kept, duel.kept_sheet)
    open_position(duel.position)
    duel.chosen[0] = duel.chosen[1] = NONE
    duel.steps = duel.decisions = 0


def roll(position: Position, odds: Array, stream: Stream) -> int:
    """Draw a chance outcome, without playing it."""
    return pick(odds, rules.chances(position.setup, position.state, odds), uniform(stream))


def play(position: Position, mover: int, first: int, second: int) -> None:
    """Play one move of any kind. `second` is side 1's choice when both move."""
    if mover == CHANCE:
        rules.resolve(position.setup, position.state, first)
    elif mover == BOTH:
        rules.reveal(position.setup, position.state, first, second)
    else:
        rules.act(position.setup, position.state, mover, first)


def choose(position: Position, side: int, style: int, actions: Array, count: int, stream: Stream) -> int:
    """A compiled agent's pick among the `count` legal actions, which it may overwrite."""
    if style != UNIFORM:
        count = rules.shortlist(position.setup, position.state, side, style, actions, count)
    return int(actions[between(stream, 0, count - 1)])


def advance(duel: Duel, table: Table, weights: Array) -> None:
    """Play dice, forced moves and compiled seats, and set `asked`. The asked side's actions stay in the table."""
    position = duel.position
    while True:
        mover = rules.mover(position.setup, position.state)
        if mover == NOBODY:
            duel.asked = NOBODY
            return
        if mover == CHANCE:
            first = second = roll(position, table.odds, duel.dice)
        else:
            first = second = NONE
            for side in range(mover & 1, 2 if mover == BOTH else mover + 1):
                first, second = second, duel.chosen[side]
                if second == NONE:
                    second = duel.chosen[side] = _decide(duel, table, weights, side)
                if second == NONE:
                    duel.asked = position.side = side
                    return
            first = first if mover == BOTH else second
            duel.chosen[0] = duel.chosen[1] = NONE
        play(position, mover, first, second)
        if table.tracing:
            table.last_mover, table.last_moves[0], table.last_moves[1] = mover, first, second
            duel.asked = PAUSED
            return


def _decide(duel: Duel, table: Table, weights: Array, side: int) -> int:
    """The side's action, or NONE if it must come from outside."""
    position = duel.position
    count = table.count = rules.legal(position.setup, position.state, side, table.actions)
    style = table.styles[side ^ duel.home]
    if count == 1:
        return int(table.actions[0])
    if style == OUTSIDE:
        return NONE
    duel.decisions += 1
    if style != NETWORK:
        return choose(position, side, style, table.actions, count, duel.choices[side])
    write_observation(position, side, table, table.signals.units)
    total = weigh_actions(table.nets[side ^ duel.home], weights, table.signals, table.actions, count, table.odds)
    return int(table.actions[pick(table.odds, count, uniform(duel.choices[side]) * total)])


def submit(duel: Duel, side: int, action: int) -> None:
    duel.chosen[side] = action
    duel.decisions += 1


def write_result(duel: Duel, result: Result) -> None:
    position = duel.position
    earned = rules.returns(position.setup, position.state)
    winner = rules.winner(position.setup, position.state)
    result.earned = earned if duel.home == 0 else 0.0 - earned
    result.outcome = 0 if winner == NONE else 1 if winner == duel.home else -1


def write_observation(position: Position, side: int, table: Table, observation: Any) -> None:
    rules.observe(position.setup, position.state, side, table.seen)
    for index in range(len(table.seen_floats)):
        observation[index] = table.seen_floats[index] * table.scale[index]
        table.seen_floats[index] = 0.0


def write_mask(actions: Array, count: int, mask: Array) -> None:
    for index in range(len(mask)):
        mask[index] = 0
    for index in range(count):
        mask[actions[index]] = 1
