"""The changes that the Data page makes, each one undoable step."""

from collections.abc import Sequence
from dataclasses import replace

from bann_desktop.data.reader import read_table
from bann_desktop.data.splits import SplitBy, SplitPlan
from bann_desktop.model.language.words import listed
from bann_desktop.model.table import Kind
from bann_desktop.project.overview import Role, roles
from bann_desktop.project.setup import Setup
from bann_desktop.ui.document import Document
from bann_desktop.ui.jobs import Job
from bann_desktop.ui.widgets.reading_bar import Adjustment

_MOST_NAMED = 3


def set_reading(document: Document, adjust: Adjustment, description: str) -> None:
    def work(setup: Setup, job: Job) -> Setup:
        source, asked = setup.loaded.source, adjust(setup.loaded.asked)
        return setup.with_table(read_table(source, asked, progress=job.progress))

    document.change_setup(work, description, "Reading the table again")


def set_kind(document: Document, names: Sequence[str], kind: Kind) -> None:
    if changed := [name for name in names if document.setup.table[name].kind is not kind]:
        kinds = dict.fromkeys(changed, kind)
        description = f"Read {_named(changed)} as {'categories' if kind is Kind.CATEGORY else f'{kind}s'}"
        set_reading(document, lambda asked: replace(asked, kinds={**asked.kinds, **kinds}), description)


def set_role(document: Document, names: Sequence[str], role: Role) -> None:
    """The column to predict keeps its role until another takes it."""
    present = roles(document.setup)
    changed = [name for name in names if present[name] not in (role, Role.TARGET)]
    if not changed:
        return
    if role is Role.TARGET:
        description = f"Chose to predict {changed[0]}"
        document.change_setup(lambda setup, _: setup.with_target(changed[0]), description, "Checking the columns")
    else:
        overrides = dict.fromkeys(changed, role is Role.INPUT)
        description = f"{'Used' if role is Role.INPUT else 'Ignored'} {_named(changed)}"
        document.change_setup(lambda setup, _: setup.with_roles(overrides), description, "Changing the inputs")


def set_positive(document: Document, answer: str) -> None:
    name = document.setup.require_target().name
    document.change_setup(
        lambda setup, _: setup.with_target(name, answer), f'Counted "{answer}" as 1', "Checking the columns"
    )


def set_plan(document: Document, plan: SplitPlan) -> None:
    description = {
        SplitBy.RANDOM: "Split the rows at random",
        SplitBy.TIME: f"Held out the latest rows by {plan.column}",
        SplitBy.GROUP: f"Kept rows with the same {plan.column} together",
    }[plan.by]
    document.change_setup(lambda setup, _: setup.with_plan(plan), description, "Splitting the rows")


def _named(names: Sequence[str]) -> str:
    return listed(names) if len(names) <= _MOST_NAMED else f"{len(names)} columns"
