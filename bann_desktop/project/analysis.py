"""One analysis: every state that it has been in, and the one that it is in now."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bann_desktop.data.loaded import LoadedTable
from bann_desktop.model.names import fold
from bann_desktop.project.report import ReportChoices
from bann_desktop.project.scoring.request import ScoringRequest
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import Kept, State
from bann_desktop.project.verdicts.effects import Effect, effect_of
from bann_desktop.support.errors import UserError
from bann_desktop.training.options import Options

MOST_KEPT = 30
_LONGEST_NAME = 60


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
    # Undo does not change the fields below.
    options: Options = field(default_factory=Options)
    report: ReportChoices = field(default_factory=ReportChoices)
    kept: tuple[Kept, ...] = ()
    scoring: ScoringRequest | None = None  # What the Predict page last scored.

    @classmethod
    def of(cls, loaded: LoadedTable, options: Options | None = None) -> "Analysis":
        return cls.starting_from(Setup.of(loaded), options or Options())

    @classmethod
    def starting_from(cls, setup: Setup, options: Options) -> "Analysis":
        return cls((Entry(State(setup), f"Opened {setup.loaded.source.name}"),), options=options)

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
        """Undo or redo, as far as there are steps."""
        return replace(self, position=min(max(position, 0), len(self.entries) - 1))

    def with_note(self, position: int, note: str) -> "Analysis":
        noted = replace(self.entries[position], note=note)
        return replace(self, entries=(*self.entries[:position], noted, *self.entries[position + 1 :]))

    def keeping(self, name: str) -> "Analysis":
        """With the present formula kept under this name."""
        name = " ".join(name.split())
        self.state.require_formula()
        if not 0 < len(name) <= _LONGEST_NAME:
            raise UserError(f"Give the formula a name of up to {_LONGEST_NAME} characters.")
        if any(fold(name) == fold(kept.name) for kept in self.kept):
            raise UserError(f'A formula is already kept as "{name}". Choose another name, or forget that one first.')
        if len(self.kept) >= MOST_KEPT:
            raise UserError(f"A project keeps at most {MOST_KEPT} formulas. Forget one first.")
        return replace(self, kept=(*self.kept, Kept(name, self.state)))

    def forgetting(self, name: str) -> "Analysis":
        return replace(self, kept=tuple(kept for kept in self.kept if kept.name != name))

    def missing_effects(self) -> dict[State, Effect]:
        """The effects of the steps that are not yet measured. This is slow on a long table, so it can be a job."""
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
