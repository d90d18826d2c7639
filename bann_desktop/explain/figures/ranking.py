"""What matters most: the columns by mean absolute SHAP value, or the rules by their importance."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.figure import NO_RULES, Figure, ranked
from bann_desktop.explain.figures.rule_labels import rule_in_full, rule_label
from bann_desktop.explain.figures.shap_table import ShapTable
from bann_desktop.explain.importance import Importances
from bann_desktop.explain.reading import Reading
from bann_desktop.model.editing.subjects import Subject
from bann_desktop.model.language.numbers import NumberStyle

_LOPSIDED = 0.2  # This move of the score is +22% one way, and −18% the other.
_ALIKE = "The rules treat every fit row alike, so nothing moves the prediction."


@dataclass(frozen=True)
class Rank:
    name: str
    size: float  # As it is read.
    text: str  # The same, in words.
    details: str
    key: Subject | int | None  # A player, an index into the formula's rules, or None for the pooled rest.


@dataclass(frozen=True, eq=False)
class Ranking(Figure):
    reading: Reading
    measure: str  # What the sizes are.
    ranks: tuple[Rank, ...]  # The largest first.
    is_of_rules: bool


def column_ranking(shap: ShapTable, style: NumberStyle) -> Ranking:
    reading, (own, pooled) = shap.reading, ranked(shap.sizes)

    def rank(name: str, size: float, player: Subject | None) -> Rank:
        text = reading.size(size, style)
        details = f"Moves {reading.subject} by {text} on average." if player else f"Their moves come to {text}."
        return Rank(name, float(reading.unrounded(np.array(size))), text, f"{name}\n{details}", player)

    ranks = [rank(shap.name(shap.players[i]), float(shap.sizes[i]), shap.players[i]) for i in own]
    if pooled:
        ranks.append(rank(style.count(len(pooled), "other column"), float(shap.sizes[pooled].sum()), None))
    sentence = _ALIKE if ranks else NO_RULES
    if shap.sizes.any():
        usual = _usual_move(reading, float(shap.sizes[own[0]]), style)
        sentence = f"{ranks[0].name} matters most: on an average row it moves {reading.subject} {usual}, up or down."
    rows = style.count(len(shap.rows), "fit row")
    caption = f"Mean absolute SHAP value: how far a column moves a row from the {reading.centre}, over {rows}."
    if not reading.adds_up:
        caption += " 100% is a doubling or a halving. These are moves, not shares of the whole."
    measure = f"Average move of {reading.subject}{reading.unit}"
    return Ranking(sentence, caption, reading, measure, tuple(ranks), is_of_rules=False)


def _usual_move(reading: Reading, size: float, style: NumberStyle) -> str:
    """Nothing can fall by 164%, so a large percentage that may go either way is given as a factor."""
    if reading.adds_up or size < _LOPSIDED:
        return f"by {reading.size(size, style)}"
    return f"by a factor of {style.rounded(reading.predicted(size), 3)}"


def rule_ranking(reading: Reading, found: Importances, style: NumberStyle) -> Ranking:
    shares, rules = found.rule_shares, reading.formula.numbered_rules
    own, pooled = ranked(shares)

    def rank(name: str, full_name: str, share: float, index: int | None) -> Rank:
        text = style.percent(share)
        return Rank(name, 100 * share, text, f"{full_name}\n{text} of the formula's effect.", index)

    ranks = []
    for place in own:
        number, rule = rules[place]
        name, full_name = rule_label(number, rule, style), rule_in_full(number, rule, style)
        ranks.append(rank(name, full_name, float(shares[place]), number - 1))
    if pooled:
        rest = style.count(len(pooled), "other rule")
        ranks.append(rank(rest, rest, float(shares[pooled].sum()), None))
    sentence = _ALIKE if ranks else NO_RULES
    if shares.any():
        number, _ = rules[own[0]]
        sentence = f"Rule {number} matters most: it has {ranks[0].text} of the formula's effect."
    caption = (
        "1-BANN SHAP: how far a rule sets two fit rows apart, as a share of all. The list of rules gives the same."
    )
    return Ranking(sentence, caption, reading, "Share of the formula's effect, in %", tuple(ranks), is_of_rules=True)
