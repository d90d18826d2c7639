"""How a figure names a rule. Rules are numbered from 1, as in the list of rules."""

from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import rule_words, shape_words
from bann_desktop.model.lines import Rule


def rule_label(number: int, rule: Rule, style: NumberStyle) -> str:
    """`3. Area is over 90`, or `4. +58 for each 100 of Area`: a slope says little without its amount."""
    return f"{number}. {rule.name or (rule_words(rule, style) if rule.slope else shape_words(rule.shape, style))}"


def rule_in_full(number: int, rule: Rule, style: NumberStyle) -> str:
    name = f" ({rule.name})" if rule.name else ""
    return f"Rule {number}{name}: {rule_words(rule, style)}"
