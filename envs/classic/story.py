"""A classic duel in words and dice."""

from certamen.envs.awakening import ARCANA, MAX_SUCCESSES, dice_in, rated, throw_pool
from certamen.envs.classic import rules
from certamen.envs.classic.rules import Setup, State
from certamen.envs.dice import Dice, shown
from certamen.envs.engine.contract import BOTH, CHANCE, NONE
from certamen.envs.story import Event, Story, successes

_SAYINGS = {
    rules.TAKE_UP: "{me} takes up the challenge.",
    rules.CHAMPION: "{me} sends a champion, {champion}.",
    rules.CEDE: "{me} cedes.",
    rules.STAND: "{foe} strikes with {pool}, and {me} stands.",
    rules.GUARD: "{foe} strikes, and {me} guards, which leaves {pool}.",
    rules.CONTEST: "{me} opens the Contest of Wills with Presence + Intimidation: {pool}.",
    rules.CONTEST + 1: "{me} opens the Contest of Wills with Manipulation + Subterfuge: {pool}.",
}


class ClassicStory(Story):
    setup: Setup

    def name(self, state: State, side: int) -> str:
        is_champion = state.sides[side].sheet == rules.THE_CHAMPION
        return str((self.document.champion if is_champion else self.document.duelists[side]).name)

    def roll(self, state: State, dice: Dice) -> int:
        if state.phase != rules.ROLL_INITIATIVE:
            what = "strike" if state.phase == rules.ROLL_STRIKE else "Contest of Wills"
            count = throw_pool(dice, state.actor, f"{self.name(state, state.actor)}'s {what}", state.pool)
            return min(count, rules.enough(state), MAX_SUCCESSES)
        scores = []
        for side in (0, 1):
            modifier = rules.initiative(rules.mage_of(self.setup, state, side))
            scores.append((dice.throw(side, f"{self.name(state, side)}'s Initiative", 10)[0] + modifier, modifier))
        return dice.coin(NONE, "the tie in Initiative") if scores[0] == scores[1] else int(scores[1] > scores[0])

    def opening(self) -> list[str]:
        challenger, challenged = (sheet.name for sheet in self.document.duelists)
        manner = (
            ("a formal" if self.setup.formal else "an informal")
            + " duel"
            + " to the death" * bool(self.setup.to_the_death)
        )
        return [f"{challenger} challenges {challenged} to {manner}."]

    def tell(self, event: Event) -> list[str]:
        before, after = event.before, event.after
        if event.mover == CHANCE:
            return self._tell_roll(event)
        if event.mover == BOTH:
            return [self._arms_taken(after, side, action) for side, action in enumerate(event.moves)]
        if event.move not in _SAYINGS:
            return []
        me, foe = self.name(before, event.mover), self.name(before, 1 - event.mover)
        saying = _SAYINGS[event.move].replace("opens", "opens" if before.to_beat == NONE else "answers")
        return [saying.format(me=me, foe=foe, champion=self.name(after, 1), pool=dice_in(after.pool))]

    def _arms_taken(self, state: State, side: int, action: int) -> str:
        arms = [f"{arcanum.title()} as {part.title()}" for part, arcanum in self.actions.parts(action).items()]
        return f"{self.name(state, side)} reveals {' and '.join(arms)}."

    def _tell_roll(self, event: Event) -> list[str]:
        before, after, side = event.before, event.after, event.before.actor
        if before.phase == rules.ROLL_INITIATIVE:
            return [f"Initiative {shown(event.throws)} goes to {self.name(after, event.move)}."]
        count = sum(face >= 8 for throw in event.throws for face in throw.faces) if event.move else 0
        rolled = f"{self.name(after, side)} rolls {shown(event.throws)}: {successes(count)}."
        if before.phase == rules.ROLL_STRIKE:
            return [rolled + f" {self.name(after, 1 - side)} has {self._reserves(after, 1 - side)} left." * (count > 0)]
        if before.to_beat == NONE:
            return [rolled]
        won = [
            f"{self.name(after, s)} wins the Contest, for +{after.sides[s].bonus} on every strike."
            for s in (0, 1)
            if after.sides[s].bonus
        ]
        return [rolled, f"{won[0] if won else 'The Contest is tied.'} {self.name(after, after.leader)} strikes first."]

    def _reserves(self, state: State, side: int) -> str:
        health = rules.health_left(self.setup, state, side)
        return f"{state.sides[side].reserve - health} Willpower" + f" and {health} Health" * bool(
            self.setup.to_the_death
        )

    def status(self, state: State) -> list[str]:
        lines = []
        for side, fighter in enumerate(state.sides):
            mage = rules.mage_of(self.setup, state, side)
            notes = [self._reserves(state, side), f"Gnosis {mage.gnosis}", rated(ARCANA, mage.arcana)]
            arms = {"Sword": fighter.sword, "Shield": fighter.shield}
            notes += [f"{part} {ARCANA[arcanum].title()}" for part, arcanum in arms.items() if arcanum != NONE]
            notes += [f"+{fighter.bonus} on strikes"] * int(fighter.bonus > 0)
            lines.append(f"{self.name(state, side)}: {'; '.join(notes)}")
        return lines
