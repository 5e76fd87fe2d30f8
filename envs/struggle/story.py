"""A struggle in words and dice, leaving out what the viewer's side cannot know."""

from collections.abc import Sequence

from certamen.envs.dice import Dice, shown
from certamen.envs.engine.contract import CHANCE
from certamen.envs.story import Event, Story, counted, successes
from certamen.envs.struggle import rules
from certamen.envs.struggle.rules import CASTERS, KNOWS_CASTER, KNOWS_SPELL, Setup, State
from certamen.envs.struggle.view import knowledge_of

_SAYINGS = {
    rules.JOIN: "{who} joins the struggle.",
    rules.STAY_OUT: "{who} waits.",
    rules.SPEND: "{who} spends a focus.",
    rules.RESTART: "{who} begins the casting again.",
    rules.ABANDON: "{who} abandons {spell}.",
    rules.CANCEL: "{who} cancels {spell}.",
    rules.TAKE_OVER: "{who} takes {spell} over.",
    rules.DIRECT: "{who} directs {spell}.",
    rules.SHUT_DOWN: "{who} shuts {spell} down.",
}
_COMPLICATIONS = {
    5: "Savage: {other} loses 3 Willpower a head.",
    4: "Painful: {other} loses 1 Willpower a head.",
    1: "Soft: {side} is hindered for a moment.",
    0: "Setback: {side} is hindered for three moments.",
}


class StruggleStory(Story):
    setup: Setup

    @property
    def knowledge(self) -> int:
        return knowledge_of(self.setup, self.viewer or CASTERS)

    @property
    def spell(self) -> str:
        return str(self.document.spell.name) if self.knowledge >= KNOWS_SPELL else "the unknown spell"

    def sorcerer(self, index: int) -> str:
        hidden = index == 0 and self.knowledge < KNOWS_CASTER
        return "The unseen caster" if hidden else str(self.document.duelists[index].name)

    def name(self, state: State, side: int) -> str:
        members = [index for index in range(self.setup.sorcerer_count) if self.setup.duelists[index].side == side]
        return self.sorcerer(members[0]) + "'s side" * (len(members) > 1)

    def roll(self, state: State, dice: Dice) -> int:
        side, name = state.side, self.name(state, state.side)
        dn = rules.dn_of(self.setup, state, side)
        if state.phase == rules.REROLL:
            have = state.successes[side]
            return have + sum(
                face >= dn for face in dice.throw(side, f"{name}'s failed dice", 20, rules.ALL_DICE - have)
            )
        aptitude = rules.aptitude_of(self.setup, state, side)
        faces = sorted(dice.throw(side, f"{name}'s roll", 20, rules.dice_for(aptitude)), reverse=bool(aptitude >= 0))
        wild = dice.throw(side, f"{name}'s wild die", 20)[0]
        return sum(face >= dn for face in faces[: rules.KEPT_DICE]) + (wild >= rules.WILD_DN)

    def opening(self) -> list[str]:
        return [f"{self.sorcerer(0)} {'sustains' if self.setup.spell.already_cast else 'begins to cast'} {self.spell}."]

    def tell(self, event: Event) -> list[str]:
        return [*self._deed(event), *self._moment_ending(event), *self._spell_changes(event)]

    def _deed(self, event: Event) -> list[str]:
        before = event.before
        if event.mover == CHANCE:
            # The number of dice would give the aptitude away.
            secret = self.knowledge < (KNOWS_CASTER if before.side == CASTERS else KNOWS_SPELL)
            faces = "" if secret and before.phase == rules.ROLL else f" {shown(event.throws)}"
            again = " again" * int(before.phase == rules.REROLL)
            dn = rules.dn_of(self.setup, before, before.side)
            return [f"{self.name(before, before.side)} rolls{again}{faces} against DN {dn}: {successes(event.move)}."]
        unseen_waiting = event.move == rules.STAY_OUT and event.mover == CASTERS and self.knowledge < KNOWS_CASTER
        if event.move not in _SAYINGS or unseen_waiting:
            return []
        return [_SAYINGS[event.move].format(who=self.sorcerer(before.sorcerer), spell=self.spell)]

    def final_successes(self, event: Event) -> list[int] | None:
        """Both sides' successes, if this event closed a moment's rolls."""
        before, after = event.before, event.after
        first_roll = before.phase == rules.ROLL and before.side == CASTERS
        closing = before.phase in (rules.MAY_SPEND, rules.ROLL, rules.REROLL) and not first_roll
        if not closing or after.phase in (rules.MAY_SPEND, rules.REROLL):
            return None
        return [
            event.move if event.mover == CHANCE and side == before.side else before.successes[side] for side in (0, 1)
        ]

    def _moment_ending(self, event: Event) -> list[str]:
        if (counts := self.final_successes(event)) is None:
            return []
        names = [self.name(event.before, side) for side in (0, 1)]
        lines = [
            _COMPLICATIONS[count].format(side=names[side], other=names[1 - side])
            for side, count in enumerate(counts)
            if count in _COMPLICATIONS
        ]
        advanced = abs(counts[0] - counts[1]) >= self.setup.advance_margin
        return [*lines, f"{names[int(counts[1] > counts[0])]} advances." if advanced else "Neither side advances."]

    def _spell_changes(self, event: Event) -> list[str]:
        before, after = event.before, event.after
        lines = []
        if after.cast and not before.cast:
            counts = self.final_successes(event)
            rolled = counts and counts[0] - counts[1] >= self.setup.advance_margin and not before.moments
            lines.append(
                f"The casting of {self.spell} is complete{f', at level {counts[0]}' if counts and rolled else ''}."
            )
        elif after.holder != before.holder:
            lines.append(f"{self.sorcerer(after.holder)} takes hold of {self.spell}.")
        dropped = [index for index in range(self.setup.sorcerer_count) if before.joined[index] > after.joined[index]]
        return lines + [f"{self.sorcerer(index)} has no Willpower left, and drops out." for index in dropped]

    def status(self, state: State) -> list[str]:
        if self.knowledge < KNOWS_SPELL:
            stage = "cast" if state.cast else "not yet cast"
        elif state.cast:
            stage = f"cast, with {counted(state.moments, 'moment')} to run"
        else:
            stage = f"{counted(state.moments, 'early moment')} to go" if state.moments else "at the casting action"
        lines = [f"{self.spell[0].upper()}{self.spell[1:]}: {stage}"]
        for index in range(self.setup.sorcerer_count):
            side = self.setup.duelists[index].side
            notes = [
                rules.SIDES[side],
                "holds the spell" if index == state.holder else "in" if state.joined[index] else "out",
            ]
            if index or self.knowledge >= KNOWS_CASTER:
                notes += [f"{state.willpower[index]} Willpower", f"{state.focus[index]} focus"]
            notes += [f"hindered {state.hindered[side]}"] * int(state.hindered[side] > 0)
            lines.append(f"{self.sorcerer(index)}: {'; '.join(notes)}")
        return lines

    def aftermath(self, events: Sequence[Event]) -> list[str]:
        if not events:
            return [f"No one contested {self.spell}."]
        last = events[-1]
        if last.after.phase == rules.RAN_ITS_COURSE:
            return [f"{self.sorcerer(last.after.holder)} held {self.spell} as it ran its course."]
        if last.mover != CHANCE and last.move in (rules.ABANDON, rules.CANCEL, rules.SHUT_DOWN):
            how = "was stopped"
        else:
            how = "dissipated for want of focus" if last.after.cast else "was halted for want of Willpower"
        return [f"The spell {how}, which is worth {self.setup.cancel_value:g} to the opposition."]
