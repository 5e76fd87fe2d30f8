"""A chase in words and dice."""

from collections.abc import Sequence

from certamen.envs.awakening import ARCANA, ATTRIBUTES, CATEGORIES, EXCEPTIONAL, PATHS, dice_in, rated, throw_pool
from certamen.envs.chase import rules
from certamen.envs.chase.rules import Setup, State
from certamen.envs.dice import Dice, shown
from certamen.envs.engine.contract import CHANCE, NONE
from certamen.envs.story import Event, Story, counted, successes

_SAYINGS = {
    rules.SWORD: "{me} opens with the Sword, so {foe} takes the Shield.",
    rules.SHIELD: "{me} opens with the Shield, so {foe} takes the Sword.",
    rules.ACCEPT: "{me} accepts the offer, and {foe} gains a success.",
    rules.DECLINE: "{me} leaves the offer on the table.",
    rules.OFFER: "{me} makes an offer.",
    rules.FORGO: "{me} forgoes the roll.",
    rules.BEAT: "{me} makes the failure dramatic, loses the Arcanum's last dots, and takes a Beat.",
}


class ChaseStory(Story):
    setup: Setup

    def roll(self, state: State, dice: Dice) -> int:
        if state.phase == rules.ROLL_SCENE:
            return int(dice.under(NONE, "a change of scene", self.setup.scene_change))
        if state.phase == rules.ROLL_EDGE:
            while True:
                first, second = (
                    throw_pool(dice, side, f"{self.name(state, side)}'s contest for the Edge", pool)
                    for side, pool in enumerate((state.pool, state.rival_pool))
                )
                if first != second:
                    return int(second > first)
        again = state.pool >= 1 and not state.wrong
        count = throw_pool(dice, state.actor, f"{self.name(state, state.actor)}'s pool", state.pool, again)
        if state.pool < 1:
            return rules.BOTCH if dice.throws[0].faces == (1,) else count
        return min(count, rules.needed(self.setup, state, state.actor), rules.MAX_OUTCOMES - 1)

    def opening(self) -> list[str]:
        return [
            f"{sheet.name} ({PATHS[mage.path].title()}, Gnosis {mage.gnosis}) needs {successes(mage.target)}."
            for sheet, mage in zip(self.document.duelists, self.setup.duelists, strict=True)
        ]

    def tell(self, event: Event) -> list[str]:
        if event.mover == CHANCE:
            return self._tell_roll(event)
        side, action, after = event.mover, event.move, event.after
        me, foe = self.name(after, side), self.name(after, 1 - side)
        if action >= rules.POOL:
            attribute, arcanum = divmod(action - rules.POOL, rules.PER_ATTRIBUTE)
            traits = ATTRIBUTES[attribute].title() + (
                " alone" if arcanum == rules.ALONE else f" + {ARCANA[arcanum].title()}"
            )
            verb = "wields the Sword" if after.sword == side else "raises the Shield"
            wrong = f" It is the wrong reply: penalty {after.sides[side].penalty}, and no 10-again." * bool(after.wrong)
            return [f"{me} {verb} with {traits}: {dice_in(after.pool)}.{wrong}"]
        if action < rules.SWORD:
            pool = after.rival_pool if side else after.pool
            return [f"{me} contests the Edge with {ARCANA[action - rules.EDGE].title()}: {dice_in(pool)}."]
        return [_SAYINGS[action].format(me=me, foe=foe)] if action in _SAYINGS else []

    def _tell_roll(self, event: Event) -> list[str]:
        before, after, side = event.before, event.after, event.before.actor
        if before.phase == rules.ROLL_SCENE:
            return [f"The scene changes {shown(event.throws)}, and the Edge is open again."] * event.move
        if before.phase == rules.ROLL_EDGE:
            rolls = [f"{self.name(after, s)} rolls {shown(t for t in event.throws if t.side == s)}" for s in (0, 1)]
            return [f"{rolls[0]}; {rolls[1]}. {self.name(after, event.move)} takes the Edge."]
        rolled = f"{self.name(after, side)} rolls {shown(event.throws)}"
        total = after.sides[side].total
        if total > before.sides[side].total:
            count = sum(face >= 8 for throw in event.throws for face in throw.faces)
            exceptional = ", an exceptional success" * (count >= EXCEPTIONAL)
            return [
                f"{rolled}: {successes(count)}{exceptional}. That makes {total} of {self.setup.duelists[side].target}."
            ]
        failure = "a dramatic failure" if event.move == rules.BOTCH else "a failure"
        if before.arcanum == NONE:
            return [f"{rolled}: {failure}."]
        return [
            f"{rolled}: {failure}. {ARCANA[before.arcanum].title()} falls to {after.sides[side].dots[before.arcanum]}."
        ]

    def status(self, state: State) -> list[str]:
        lines = [self._standing(state, side) for side in (0, 1)]
        return lines + [f"A right reply is {CATEGORIES[state.category].title()}."] * int(state.category != NONE)

    def _standing(self, state: State, side: int) -> str:
        runner = state.sides[side]
        notes = [f"{runner.total}/{self.setup.duelists[side].target} successes", rated(ARCANA, runner.dots)]
        notes += ["the Edge"] * int(state.edge == side)
        notes += ["Sword" if state.sword == side else "Shield"] * int(state.sword != NONE)
        notes += [f"penalty {runner.penalty}"] * int(runner.penalty > 0)
        notes += [counted(runner.offers_open, "open offer")] * int(runner.offers_open > 0)
        return f"{self.name(state, side)}: {'; '.join(notes)}"

    def aftermath(self, events: Sequence[Event]) -> list[str]:
        state = events[-1].after
        winner = rules.winner(self.setup, state)
        lost = sum(self.setup.duelists[1 - winner].arcana) - sum(state.sides[1 - winner].dots)
        lines = [
            f"{self.name(state, winner)} refreshes Willpower and is Triumphant.",
            f"{self.name(state, 1 - winner)} loses {lost} Willpower, one for each Arcanum dot lost, and is Defeated.",
        ]
        for side, runner in enumerate(state.sides):
            if accepted := runner.offers_made - runner.offers_open:
                lines.append(f"{self.name(state, side)} is bound by {counted(accepted, 'accepted offer')}.")
        return lines
