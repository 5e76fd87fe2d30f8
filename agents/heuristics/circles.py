"""A sensible ritual duelist, and variations on one habit each."""

import numpy as np

from certamen.envs.circles import rules
from certamen.envs.circles.rules import FAIL, HEX, HIGH, LADDER, LOW, REGENERATE, STRIKE, Setup, State
from certamen.envs.engine.contract import NONE
from certamen.envs.engine.records import Array

STYLES = {
    "heuristic": "Declares a die near its own, stands where its stance helps, and takes the best expected swing.",
    "small_dice": "Always declares the smallest die.",
    "big_dice": "Always declares the largest die.",
    "striker": "Always strikes.",
    "hexer": "Hexes the foe up to the cap before anything else.",
}
SENSIBLE, SMALL_DICE, BIG_DICE, STRIKER, HEXER = range(1, 6)


def shortlist(setup: Setup, state: State, side: int, style: int, actions: Array, count: int) -> int:
    if state.phase == rules.PICK_DIE:
        return _declarations(setup, state, side, style, actions)
    if state.phase == rules.PICK_TRAIT:
        die, effect = state.sides[side].die, state.effect
        size, raised = rules.size_of(die, state.grade), rules.size_of(die, state.grade + 1)
        gain = _worth(setup, state, side, effect, raised) - _worth(setup, state, side, effect, size)
        actions[0] = (
            rules.EXHAUST if gain + _side_effect(state.grade + 1) - _side_effect(state.grade) >= 1.5 else rules.KEEP
        )
        return 1
    best, highest = actions[0], -np.inf
    for choice in range(count):
        action = actions[choice]
        if state.phase == rules.PICK_CIRCLE:
            score = _standing(
                setup, state, side, state.sides[side].circle if action == rules.STAY else action - rules.MOVE
            )
        elif state.phase == rules.PICK_BONUS:
            score = _worth(setup, state, side, action - rules.BONUS, 1)
        else:
            score = _attempt(setup, state, side, style, (action - rules.WORK) // 2, (action - rules.WORK) % 2 == 1)
        if score > highest:
            best, highest = action, score
    actions[0] = best
    return 1


def _declarations(setup: Setup, state: State, side: int, style: int, actions: Array) -> int:
    wanted = 0 if style == SMALL_DICE else len(LADDER) if style == BIG_DICE else setup.duelists[side].magic_die
    die = NONE
    for rung in range(len(LADDER)):
        if setup.dice[rung] and (die == NONE or abs(rung - wanted) < abs(die - wanted)):
            die = rung
    # Any stance that some circle would help; failing that, any at all.
    helped = 0
    for index in range(setup.circle_count):
        helped |= 1 << state.infusions[index] + 1
    count = 0
    for fussy in (1, 0):
        for stance in range(len(setup.elements)):
            actions[count] = rules.DECLARE + len(setup.elements) * die + stance
            count += setup.elements[stance] & (helped >> stance + 1 | 1 - fussy)
        if count:
            break
    return count


def _standing(setup: Setup, state: State, side: int, index: int) -> float:
    """Range hinders both, so it favours whoever has less to gain from an exchange."""
    me, foe = state.sides[side], state.sides[1 - side]
    apart = setup.circles[index].range[foe.circle]
    return -rules.circle_steps(state.infusions[index], me.stance) - (0.6 if me.die >= foe.die else 0.2) * apart


def _attempt(setup: Setup, state: State, side: int, style: int, effect: int, tapped: bool) -> float:
    me = state.sides[side]
    full = _worth(setup, state, side, effect, rules.size_of(me.die, LOW))
    if full == 0:
        return -1.0 - tapped
    half = _worth(setup, state, side, effect, rules.size_of(me.die, rules.PARTIAL))
    difficulty, addition = rules.attempt(setup, state, side, effect, tapped)
    score = 100.0 * ((style == STRIKER and effect == STRIKE) or (style == HEXER and effect == HEX)) - tapped
    for grade in range(FAIL + 1, HIGH + 1):
        chance = rules.grade_chance(setup.duelists[side].magic_die, difficulty, addition, grade)
        score += chance * ((full if grade >= LOW else half) + _side_effect(grade))
    return score


def _side_effect(grade: int) -> float:
    return -1.0 if grade == LOW else 1.0 if grade == HIGH else 0.0


def _worth(setup: Setup, state: State, side: int, effect: int, size: int) -> float:
    """In points of energy."""
    me, foe = state.sides[side], state.sides[1 - side]
    if effect == STRIKE:
        return 1.05 * size if size < foe.energy else foe.energy + 5.0
    if effect == REGENERATE:
        return float(min(size, setup.duelists[side].energy - me.energy))
    lasting = 0.5 * min(setup.rounds - state.round, min(me.energy, foe.energy) // 3 + 1, 4)
    if effect == HEX:
        return lasting * min((size + 1) // 2, setup.hex_cap - foe.hex)
    return lasting * min(size, me.hex) if effect == rules.CLEANSE else 0.0
