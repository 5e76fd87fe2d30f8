"""A ritual duel in words and dice."""

from collections.abc import Sequence

from certamen.envs.circles import rules
from certamen.envs.circles.rules import EFFECTS, ELEMENTS, LADDER, Setup, State
from certamen.envs.dice import Dice, shown
from certamen.envs.engine.contract import BOTH, CHANCE, NONE
from certamen.envs.story import Event, Story, counted

GRADE_WORDS = ("a failure", "a partial success", 'a low success ("yes, but")', 'a high success ("yes, and")')


class CirclesStory(Story):
    setup: Setup

    def roll(self, state: State, dice: Dice) -> int:
        if state.phase == rules.ROLL_ORDER:
            return dice.coin(NONE, "who acts first")
        side, name = state.actor, self.name(state, state.actor)
        difficulty, addition = rules.attempt(self.setup, state, side, state.effect, state.tapped)
        against = dice.throw(side, f"{name}'s difficulty die", LADDER[difficulty])[0]
        magic = dice.throw(side, f"{name}'s magic die", LADDER[self.setup.duelists[side].magic_die])[0]
        return rules.grade_of(magic + addition - against)

    def circle_name(self, index: int) -> str:
        return str(self.document.circle_names[index])

    def label(self, action: int) -> str:
        if rules.MOVE <= action < rules.MOVE + self.setup.circle_count:
            return f"move:{self.circle_name(action - rules.MOVE)}"
        return super().label(action)

    def opening(self) -> list[str]:
        return [
            f"{sheet.name} has a magic d{sheet.magic_die}, {sheet.energy} energy and {counted(sheet.traits, 'trait')}."
            for sheet in self.document.duelists
        ]

    def tell(self, event: Event) -> list[str]:
        if event.mover == BOTH:
            return self._declarations(event)
        return [*self._deed(event), *self._changes(event)]

    def _declarations(self, event: Event) -> list[str]:
        after = event.after
        declared = [
            "{name} declares d{die} and {stance}".format(name=self.name(after, side), **self.actions.parts(action))
            for side, action in enumerate(event.moves)
        ]
        holder = "No one" if after.edge == NONE else self.name(after, after.edge)
        return [f"Round {after.round}: {declared[0]}; {declared[1]}. {holder} holds the Edge."]

    def _deed(self, event: Event) -> list[str]:
        before, action = event.before, event.move
        name = self.name(before, before.actor)
        if before.phase == rules.ROLL_ORDER:
            return [f"The coin {shown(event.throws)} has {self.name(before, action)} act first."]
        if event.mover == CHANCE:
            against, magic = event.throws
            addition = rules.attempt(self.setup, before, before.actor, before.effect, before.tapped)[1]
            rolled = f"d{magic.size} {shown([magic])}{f' {addition:+}' if addition else ''}"
            return [f"{name} rolls {rolled} against d{against.size} {shown([against])}: {GRADE_WORDS[action]}."]
        if before.phase == rules.PICK_CIRCLE:
            where = self.circle_name(event.after.sides[before.actor].circle)
            return [f"{name} {'stays in' if action == rules.STAY else 'moves to'} {where}."]
        if before.phase == rules.PICK_EFFECT:
            return [f"{name} {'taps energy and ' * bool(event.after.tapped)}tries to {EFFECTS[event.after.effect]}."]
        if before.phase == rules.PICK_BONUS:
            return [f"{name} also works a small {EFFECTS[action - rules.BONUS]}."]
        return [f"{name} exhausts a trait, for {GRADE_WORDS[before.grade + 1]}."] * (action == rules.EXHAUST)

    def _changes(self, event: Event) -> list[str]:
        lines = []
        for side, (old, new) in enumerate(zip(event.before.sides, event.after.sides, strict=True)):
            for trait in ("energy", "hex"):
                if new[trait] != old[trait]:
                    way = "rises" if new[trait] > old[trait] else "falls"
                    lines.append(f"{self.name(event.after, side)}'s {trait} {way} to {new[trait]}.")
        for index, (old, new) in enumerate(zip(event.before.infusions, event.after.infusions, strict=True)):
            if new != old:
                lines.append(f"The circle {self.circle_name(index)} is infused with {ELEMENTS[new]}.")
        return lines

    def status(self, state: State) -> list[str]:
        lines = [f"Round {state.round} of {self.setup.rounds}"]
        for side, me in enumerate(state.sides):
            notes = [f"{me.energy}/{self.setup.duelists[side].energy} energy", counted(me.traits, "trait")]
            notes += [f"in {self.circle_name(me.circle)}"] + [f"hex {me.hex}"] * int(me.hex > 0)
            notes += ["the Edge"] * int(state.edge == side) + [f"declared d{LADDER[me.die]}"] * int(me.die != NONE)
            lines.append(f"{self.name(state, side)}: {'; '.join(notes)}")
        infused = [
            f"{self.circle_name(index)} {ELEMENTS[element]}"
            for index, element in enumerate(state.infusions[: self.setup.circle_count])
            if element != NONE
        ]
        return lines + [f"Infused: {', '.join(infused)}"] * bool(infused)

    def aftermath(self, events: Sequence[Event]) -> list[str]:
        first, second = (me.energy for me in events[-1].after.sides)
        return [f"The pattern faded with their energy at {first} and {second}."] if first and second else []
