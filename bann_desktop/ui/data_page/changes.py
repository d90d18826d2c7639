"""The changes that several parts of the Data page make, each one undoable step."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bann_desktop.data.reader import read_again
from bann_desktop.model.table import Kind
from bann_desktop.model.words import listed
from bann_desktop.project.overview import Role, roles
from bann_desktop.project.setup import Setup
from bann_desktop.project.shaping import account
from bann_desktop.support.arrays import Ints
from bann_desktop.ui.document import Document
from bann_desktop.ui.jobs import Job
from bann_desktop.ui.widgets.reading_controls import Adjustment

_MOST_NAMED = 3


def set_reading(document: Document, adjust: Adjustment, description: str) -> None:
    def work(setup: Setup, job: Job) -> Setup:
        return setup.with_table(read_again(setup.loaded, adjust(setup.loaded.asked), job.progress))

    document.change_setup(work, description, "Reading the table again")


def set_kind(document: Document, names: Sequence[str], kind: Kind) -> None:
    if changed := [name for name in names if document.setup.table[name].kind is not kind]:
        kinds = dict.fromkeys(changed, kind)
        description = f"Read {named(changed)} as {'categories' if kind is Kind.CATEGORY else f'{kind}s'}"
        set_reading(document, lambda asked: replace(asked, kinds={**asked.kinds, **kinds}), description)


def set_used(document: Document, names: Sequence[str], role: Role) -> None:
    """`role` is input or ignored. The column to predict keeps its role until another takes it."""
    present = roles(document.setup)
    changed = [name for name in names if present[name] not in (role, Role.TARGET)]

    def work(setup: Setup) -> Setup:
        weight, exposure = (None if name in changed else name for name in (setup.weight, setup.exposure))
        return setup.with_weighting(weight, exposure).with_roles(dict.fromkeys(changed, role is Role.INPUT))

    if changed:
        change_setup(document, work, f"{'Used' if role is Role.INPUT else 'Ignored'} {named(changed)}")


def set_weighting(document: Document, name: str, role: Role, without: Ints | None = None) -> None:
    """`without` are rows to leave out in the same step, since they have no usable value in the column."""

    def work(setup: Setup) -> Setup:
        if without is not None:
            setup = account.with_rows_left_out(setup, without, f"no usable {name}")
        return setup.with_weighting(*weighting_with(setup, name, role))

    change_setup(document, work, f"Took {name} as the {role.lower()}")


def weighting_with(setup: Setup, name: str, role: Role) -> tuple[str | None, str | None]:
    """The weight and the exposure, once this column has that role and not the other."""
    weight, exposure = (None if other == name else other for other in (setup.weight, setup.exposure))
    return (name, exposure) if role is Role.WEIGHT else (weight, name)


def change_setup(document: Document, work: Callable[[Setup], Setup], description: str) -> None:
    document.change_setup(lambda setup, _: work(setup), description, "Checking the columns")


def named(names: Sequence[str]) -> str:
    """Columns, as a step of the history speaks of them."""
    return listed(names) if len(names) <= _MOST_NAMED else f"{len(names)} columns"
