"""How a formula does on Leblanc and Germain's four marks of an interpretable model. Counts, and no score."""

from dataclasses import dataclass

from bann_desktop.explain.reading import Reading
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import listed

_COLUMNS = {1: "one column", 2: "two columns", 3: "three columns"}
_KINDS = {
    RuleKind.SLOPE: ("slope", "slopes"),
    RuleKind.THRESHOLD: ("plain threshold", "plain thresholds"),
    RuleKind.CATEGORIES: ("list of categories", "lists of categories"),
    RuleKind.BLANK: ("test for blanks", "tests for blanks"),
    RuleKind.AND: ('rule with "and"', 'rules with "and"'),
    RuleKind.SUM: ("weighted sum", "weighted sums"),
}


@dataclass(frozen=True)
class Hallmark:
    name: str
    finding: str


def hallmarks(reading: Reading, inputs: tuple[str, ...], style: NumberStyle) -> tuple[Hallmark, ...]:
    formula = reading.formula
    rules = formula.active_rules
    widths, kinds = [len(rule.columns) for rule in rules], [rule.shape.kind for rule in rules]
    reads = [
        f"{style.count(count, 'rule reads', 'rules read')} {columns}"
        for width, columns in _COLUMNS.items()
        if (count := widths.count(width))
    ]
    using = [style.count(count, *nouns) for kind, nouns in _KINDS.items() if (count := kinds.count(kind))]
    offered = style.count(len({*inputs, *formula.columns}), "input column")
    return (
        Hallmark("Additive", f"A start and {style.count(len(rules), 'rule')}. {reading.combining}"),
        Hallmark("Simple interactions", f"{listed(reads) or 'No rule reads a column'}."),
        Hallmark("Simple manipulations", f"{listed(using) or 'None'}."),
        Hallmark("Few features", f"The formula reads {len(formula.columns)} of {offered}."),
    )
