"""What matters most: mean absolute SHAP values, by column or by rule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.figure import NO_RULES, Figure, ranked
from bann_desktop.explain.figures.shap_table import ShapTable
from bann_desktop.explain.shap import Explainer
from bann_desktop.model.conditions import AllOf, Condition, OneOf
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import condition_words, rule_words, target_words
from bann_desktop.model.lines import Rule
from bann_desktop.support.arrays import Floats


@dataclass(frozen=True)
class Rank:
    name: str
    full_name: str
    size: float
    key: str | int | None  # A column's name, an index into the formula's rules, or None for the pooled rest.


@dataclass(frozen=True, eq=False)
class Ranking(Figure):
    target: str
    noun: str
    ranks: tuple[Rank, ...]  # The largest first.


def brief_words(condition: Condition, style: NumberStyle) -> str:
    """Short enough for a chart: a long list of categories is only counted."""
    if isinstance(condition, AllOf) and len(condition.columns) > 1:
        return " and ".join(brief_words(test, style) for test in condition.tests)
    if isinstance(condition, OneOf) and len(condition.levels) > 2:
        subject = condition.column if condition.part is None else f"the {condition.part} of {condition.column}"
        return f"{subject} is {'not ' if condition.negated else ''}in a list of {len(condition.levels)}"
    return condition_words(condition, style)


def rule_label(number: int, rule: Rule, style: NumberStyle) -> str:
    return f"{number}. {rule.name or brief_words(rule.condition, style)}"


def rule_in_full(number: int, rule: Rule, style: NumberStyle) -> str:
    return f"Rule {number}{f' ({rule.name})' if rule.name else ''}: {rule_words(rule, style)}"


def rule_sizes(explainer: Explainer) -> Floats:
    """A rule moves a row by amount * (holds - share), whose mean size is 2 * |amount| * share * (1 - share)."""
    shares = np.array([game.mean for game in explainer.games])
    return np.asarray(2 * np.abs([rule.amount for rule in explainer.formula.active_rules]) * shares * (1 - shares))


def column_ranking(shap: ShapTable, style: NumberStyle) -> Ranking:
    ranks = [Rank(name, name, float(size), name) for name, size in zip(shap.names, shap.sizes, strict=True)]
    return _ranking(shap.explainer, "column", ranks, style)


def rule_ranking(explainer: Explainer, style: NumberStyle) -> Ranking:
    sized = zip(explainer.formula.numbered_rules, rule_sizes(explainer).tolist(), strict=True)
    ranks = [
        Rank(rule_label(number, rule, style), rule_in_full(number, rule, style), size, number - 1)
        for (number, rule), size in sized
    ]
    return _ranking(explainer, "rule", ranks, style)


def _ranking(explainer: Explainer, noun: str, ranks: Sequence[Rank], style: NumberStyle) -> Ranking:
    target = target_words(explainer.formula)
    own, pooled = ranked(np.array([rank.size for rank in ranks]))
    shown = [ranks[position] for position in own]
    if pooled:
        rest = style.count(len(pooled), f"other {noun}")
        shown.append(Rank(rest, rest, sum(ranks[i].size for i in pooled), None))
    rows = style.count(explainer.background.rows, "fit row")
    caption = f"Mean absolute SHAP value: how far a {noun} moves a prediction from the average one, over {rows}."
    return Ranking(_sentence(shown, target, style), caption, target, noun, tuple(shown))


def _sentence(ranks: Sequence[Rank], target: str, style: NumberStyle) -> str:
    if not ranks:
        return NO_RULES
    first = ranks[0]
    if not first.size:
        return "The rules treat every fit row alike, so nothing moves the prediction."
    subject = f"Rule {first.key + 1}" if isinstance(first.key, int) else first.name
    return f"{subject} matters most: it moves {target} by {style.rounded(first.size)} on average."
