"""How a formula does on Leblanc and Germain's four marks of an interpretable model. Counts, and no score."""

from dataclasses import dataclass

from bann_desktop.model.conditions import AllOf, Blank, OneOf, Threshold, WeightedSum
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import listed

_COLUMNS = {1: "one column", 2: "two columns", 3: "three columns"}
_KINDS = {
    Threshold: ("plain threshold", "plain thresholds"),
    OneOf: ("list of categories", "lists of categories"),
    Blank: ("test for blanks", "tests for blanks"),
    AllOf: ('rule with "and"', 'rules with "and"'),
    WeightedSum: ("weighted sum", "weighted sums"),
}


@dataclass(frozen=True)
class Mark:
    name: str
    finding: str


def marks(formula: Formula, inputs: tuple[str, ...], style: NumberStyle) -> tuple[Mark, ...]:
    rules = formula.active_rules
    widths, kinds = [len(rule.columns) for rule in rules], [type(rule.condition) for rule in rules]
    reading = [
        f"{style.count(count, 'rule reads', 'rules read')} {columns}"
        for width, columns in _COLUMNS.items()
        if (count := widths.count(width))
    ]
    using = [style.count(count, *nouns) for kind, nouns in _KINDS.items() if (count := kinds.count(kind))]
    offered = len({*inputs, *formula.columns})
    return (
        Mark("Additive", f"A start and {style.count(len(rules), 'rule')}. The amounts of the rules that hold add up."),
        Mark("Simple interactions", f"{listed(reading) or 'No rule reads a column'}."),
        Mark("Simple manipulations", f"{listed(using) or 'None'}."),
        Mark("Few features", f"The formula reads {len(formula.columns)} of {style.count(offered, 'input column')}."),
    )
