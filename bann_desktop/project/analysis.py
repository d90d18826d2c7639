"""One analysis: every state that it has been in, and the one that it is in now."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bann_desktop.data.loaded import LoadedTable
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.review import Effect, effect_of
from bann_desktop.training.options import Options


@dataclass(frozen=True)
class Entry:
    """One undoable step. Its effect is measured afterwards, so that an edit never waits for a long table."""

    state: State
    description: str
    note: str = ""
    effect: Effect | None = None


@dataclass(frozen=True)
class Analysis:
    entries: tuple[Entry, ...]
    position: int = 0
    options: Options = field(default_factory=Options)

    @classmethod
    def of(cls, loaded: LoadedTable) -> "Analysis":
        return cls((Entry(State(Setup.of(loaded)), f"Opened {loaded.source.name}"),))

    @property
    def state(self) -> State:
        return self.entries[self.position].state

    @property
    def done(self) -> tuple[Entry, ...]:
        """The steps that led here, without those that were undone."""
        return self.entries[: self.position + 1]

    def then(self, state: State, description: str) -> "Analysis":
        """A new step, in place of any that were undone. A change that changes nothing is no step."""
        if state is self.state:
            return self
        return replace(self, entries=(*self.done, Entry(state, description)), position=self.position + 1)

    def at(self, position: int) -> "Analysis":
        return replace(self, position=min(max(position, 0), len(self.entries) - 1))

    def with_note(self, position: int, note: str) -> "Analysis":
        noted = replace(self.entries[position], note=note)
        return replace(self, entries=(*self.entries[:position], noted, *self.entries[position + 1 :]))

    def missing_effects(self) -> dict[State, Effect]:
        states_before = [None, *(entry.state for entry in self.entries)]
        return {
            entry.state: effect_of(before, entry.state)
            for before, entry in zip(states_before, self.entries, strict=False)
            if entry.effect is None and entry.state.formula is not None
        }

    def with_effects(self, effects: Mapping[State, Effect]) -> "Analysis":
        entries = (replace(entry, effect=effects.get(entry.state, entry.effect)) for entry in self.entries)
        return replace(self, entries=tuple(entries))

    def measured(self) -> "Analysis":
        return self.with_effects(self.missing_effects())
