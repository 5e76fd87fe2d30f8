"""A pentagram fight in words and dice."""

from collections.abc import Sequence

from certamen.envs.dice import Dice, shown
from certamen.envs.engine.contract import BOTH, CHANCE, NONE
from certamen.envs.pentagram import rules
from certamen.envs.pentagram.rules import LEAD, MAX_DIE, TECHNIQUES, Setup, State
from certamen.envs.story import Event, Story, counted

SECONDS = {"perdo": 0, "creo": 1, "rego": 2, "muto": 3, "intellego": 4}


def round_seconds(first: int, second: int) -> int:
    """How long a round takes, by the two attack cards."""
    return SECONDS[TECHNIQUES[first]] + SECONDS[TECHNIQUES[second]] + (12, 6, 0)[abs(LEAD[first, second])]


class PentagramStory(Story):
    setup: Setup

    def roll(self, state: State, dice: Dice) -> int:
        first, second = (self._throw_die(state, side, dice) for side in (0, 1))
        return list(rules.GAPS[self.setup.die]).index(first - second)

    def _throw_die(self, state: State, side: int, dice: Dice) -> int:
        """On a stress die the face 10 is the one marked 0."""
        label = f"{self.name(state, side)}'s {rules.DICE[self.setup.die]} die"
        face, factor = dice.throw(side, label, 10)[0], 1
        if self.setup.die:
            return face
        while face == 1 and 2 * factor < MAX_DIE:
            face, factor = dice.throw(side, f"{label}, doubled", 10)[0], 2 * factor
        return MAX_DIE if face == 1 else face % 10 if factor == 1 else min(face * factor, MAX_DIE)

    @property
    def level(self) -> str:
        return "Fatigue level" if self.document.rules.arena == "certamen" else "Body level"

    def opening(self) -> list[str]:
        return [
            f"{sheet.name}{f' ({sheet.style.title()})' if sheet.style else ''}: Attack {fighter.attack}, "
            f"Defense {fighter.defense}, Damage {fighter.damage}, Soak {fighter.soak}, "
            f"aggression {fighter.aggression:+}."
            for sheet, fighter in zip(self.document.duelists, self.setup.duelists, strict=True)
        ]

    def tell(self, event: Event) -> list[str]:
        before = event.before
        if before.phase == rules.PLAY:
            seconds = self._seconds(event)
            heading = f"Round {before.round}" + ("" if seconds is None else f" ({counted(seconds, 'second')})")
            return [f"{heading}: {self._hand(before, 0, event.moves[0])}; {self._hand(before, 1, event.moves[1])}."]
        if event.mover == CHANCE:
            lines = [self._attack(event, side) for side in (0, 1)]
        else:
            sides = (0, 1) if event.mover == BOTH else (event.mover,)
            lines = [
                f"{self.name(before, side)} {'applies the hit' if action == rules.APPLY else 'carries the hit over'}."
                for side, action in zip(sides, event.moves, strict=True)
            ]
        return lines + self._round_ending(before, event.after)

    def _hand(self, state: State, side: int, action: int) -> str:
        card, guard, aggression = rules.hand_of(action)
        if card == NONE:
            return f"{self.name(state, side)} fights at aggression {aggression:+}"
        cards = TECHNIQUES[card].title() + f", guarded by {TECHNIQUES[guard].title()}," * bool(self.setup.split_cards)
        return f"{self.name(state, side)} plays {cards} at aggression {aggression:+}"

    def _seconds(self, event: Event) -> int | None:
        first, second = (
            rules.hand_of(action)[0] if self.setup.cards else fighter.style
            for action, fighter in zip(event.moves, self.setup.duelists, strict=True)
        )
        return None if NONE in (first, second) else round_seconds(first, second)

    def _attack(self, event: Event, side: int) -> str:
        before = event.before
        throws = [throw for throw in event.throws if throw.side == side]
        value = self._throw_die(before, side, Dice(throw.faces[0] for throw in throws))
        gap = (1 - 2 * side) * rules.GAPS[self.setup.die, event.move]
        margin = gap + rules.edge(self.setup, before, side) + before.attacks[side].swing
        result = f"hits by {margin}" if margin > 0 else "misses"
        return f"{self.name(before, side)} rolls {shown(throws)} for {value}, and {result}."

    def _round_ending(self, before: State, after: State) -> list[str]:
        lines = [
            f"{self.name(after, side)} loses {counted(lost, self.level)}, and has {after.levels_left[side]} left."
            for side in (0, 1)
            if (lost := before.levels_left[side] - after.levels_left[side])
        ]
        if after.phase == rules.PLAY and after.advantage:
            lines.append(f"{self.name(after, int(after.advantage < 0))} has an advantage of {abs(after.advantage)}.")
        return lines

    def status(self, state: State) -> list[str]:
        lines = [f"Round {state.round} of {self.setup.rounds}"]
        for side, attack in enumerate(state.attacks):
            notes = [f"{state.levels_left[side]}/{self.setup.levels} {self.level}s"]
            advantage = (1 - 2 * side) * state.advantage
            notes += [f"advantage {advantage}"] * int(advantage > 0)
            notes += [f"a hit, to take {counted(attack.wounds, 'level')} or carry {attack.carry}"] * int(
                attack.carry > 0
            )
            lines.append(f"{self.name(state, side)}: {'; '.join(notes)}")
        return lines

    def aftermath(self, events: Sequence[Event]) -> list[str]:
        lengths = [self._seconds(event) for event in events if event.before.phase == rules.PLAY]
        took = "" if None in lengths else f" and {counted(sum(filter(None, lengths)), 'second')}"
        parted = " The fighters were parted." * bool(min(events[-1].after.levels_left))
        return [f"It took {counted(len(lengths), 'round')}{took}.{parted}"]
