"""What a change to the set-up cost, so that the user can be told while Undo is one step away."""

from bann_desktop.data.splits import SplitBy
from bann_desktop.model.formula import Formula
from bann_desktop.model.table import Table
from bann_desktop.project.state import State


def loss_between(before: State, after: State) -> str:
    """Empty if nothing was lost."""
    old, new = before.setup, after.setup
    lost_formula = before.formula is not None and after.formula is None
    if old.target and new.target is None:
        cause = _change_to(old.target.name, old.table, new.table) or f'"{old.target.name}" now reads differently'
        what = "the formula" if lost_formula else "it"
        return (
            f"{cause}, so it cannot be predicted{', and the formula is gone' * lost_formula}. Undo brings {what} back."
        )
    if before.formula and lost_formula:
        return f"{_why_unusable(before.formula, before, after)}. Train again, or Undo to bring the formula back."
    if new.table is not old.table and old.plan and old.plan.by is not SplitBy.RANDOM and new.plan != old.plan:
        return f'"{old.plan.column}" can no longer split the rows, so they are split at random. Undo brings that back.'
    return ""


def _why_unusable(formula: Formula, before: State, after: State) -> str:
    old, new = before.setup.require_target(), after.setup.require_target()
    if old.name != new.name:
        return f'The formula predicted "{old.name}", so it is gone'
    if old.positive != new.positive:
        return f'The formula counted the answers in "{old.name}" another way, so it is gone'
    changes = (_change_to(name, before.setup.table, after.setup.table) for name in formula.all_columns)
    return f"{next(filter(None, changes), 'The table changed')}, so the formula can no longer be used"


def _change_to(name: str, old: Table, new: Table) -> str:
    if name not in new:
        return f'There is no column called "{name}" now'
    return f'"{name}" is now a {new[name].kind} column' if new[name].kind is not old[name].kind else ""
