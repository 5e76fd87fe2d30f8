"""A sensible classic duelist, and variations on one habit each."""

from certamen.envs.classic import rules
from certamen.envs.classic.rules import ARCANA_COUNT, Mage, Setup, State, punch
from certamen.envs.engine.contract import NONE
from certamen.envs.engine.records import Array

STYLES = {
    "heuristic": "Takes the Sword and Shield that win the race to empty the foe, never guards, cedes when hopeless.",
    "sword_first": "Puts the highest Arcanum in the Sword.",
    "shield_first": "Puts the highest Arcanum in the Shield.",
    "turtle": "Guards whenever the strike would have more dice than it has Willpower and Health left.",
    "stubborn": "Never cedes, and never sends a champion.",
}
SENSIBLE, SWORD_FIRST, SHIELD_FIRST, TURTLE, STUBBORN = range(1, 6)


def shortlist(setup: Setup, state: State, side: int, style: int, actions: Array, count: int) -> int:
    if state.phase >= rules.FIRST_ARMS:
        actions[0] = _arms(setup, state, side, style)
        return 1
    mage, foe = rules.mage_of(setup, state, side), rules.mage_of(setup, state, 1 - side)
    choice = 0
    if state.phase == rules.MAY_GUARD:
        choice = style == TURTLE and rules.strike_pool(setup, state, 1 - side, False) > state.sides[side].reserve
    elif state.phase == rules.PICK_CONTEST:
        choice = rules.contest_pool(mage, foe, 1) > rules.contest_pool(mage, foe, 0)
    elif style != STUBBORN and state.phase == rules.MAY_STRIKE:
        mine = (punch(rules.strike_pool(setup, state, side, False)) * (state.sides[side].reserve + 1)) ** 3
        theirs = (punch(rules.strike_pool(setup, state, 1 - side, False)) * state.sides[1 - side].reserve) ** 3
        choice = (mine - theirs) / (mine + theirs) < -setup.cede_cost
    elif style != STUBBORN and actions[1] == rules.CHAMPION:
        choice = _might(setup.duelists[rules.THE_CHAMPION]) > _might(mage)
    actions[0] = actions[int(choice)]
    return 1


def _might(mage: Mage) -> int:
    return (mage.gnosis + mage.arcana[rules.highest_arcanum(mage, NONE)]) * mage.willpower


def _arms(setup: Setup, state: State, side: int, style: int) -> int:
    """The best whole pair, against the foe's revealed arms or else their two highest Arcana."""
    me, mage = state.sides[side], rules.mage_of(setup, state, side)
    their_sword, their_shield = rules.presumed_arms(setup, state, 1 - side)
    best_sword, best_shield, highest = 0, 0, -1.0
    for sword in range(ARCANA_COUNT):
        if mage.arcana[sword] == 0 or (me.sword != NONE and me.sword != sword):
            continue
        mine = rules.pool_with(setup, state, side, sword, their_shield, False)
        for shield in range(ARCANA_COUNT):
            if mage.arcana[shield] == 0 or shield == sword or (me.shield != NONE and me.shield != shield):
                continue
            theirs = rules.pool_with(setup, state, 1 - side, their_sword, shield, False)
            habit = mage.arcana[sword] * (style == SWORD_FIRST) + mage.arcana[shield] * (style == SHIELD_FIRST)
            score = punch(mine) / punch(theirs) + 100 * habit
            if score > highest:
                best_sword, best_shield, highest = sword, shield, score
    if state.phase == rules.BOTH_ARMS:
        return rules.PAIR + ARCANA_COUNT * best_sword + best_shield
    return rules.SWORD + best_sword if rules.picks_sword(state, side) else rules.SHIELD + best_shield
