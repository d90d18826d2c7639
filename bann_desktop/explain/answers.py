"""What the two answers of a yes/no target are called: the table's own word, or "yes" for a column of 0 and 1."""

from bann_desktop.model.formula import Formula


def answer_names(formula: Formula) -> tuple[str, str]:
    """What 0 and 1 stand for."""
    return (f"not {formula.positive}", formula.positive) if formula.positive else ("no", "yes")


def yes_rows(formula: Formula) -> str:
    """`"Left" rows`: those with the answer whose chance the formula gives."""
    return f'"{answer_names(formula)[1]}" rows'
