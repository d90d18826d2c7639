"""Several answers: which a formula mistakes for which."""

from dataclasses import dataclass

import numpy as np

from bann_desktop.explain.figures.figure import Figure
from bann_desktop.explain.figures.misses import Misses
from bann_desktop.model.metrics import likeliest
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.words import listed


@dataclass(frozen=True, eq=False)
class Confusion(Figure):
    headings: tuple[str, ...]
    lines: tuple[tuple[str, ...], ...]


def confusion(misses: Misses, style: NumberStyle) -> Confusion:
    among, codes = misses.truth.among, misses.truth.codes
    assert codes is not None
    count = len(among)
    weights = np.bincount(codes * count + likeliest(misses.outputs), misses.weights, count**2).reshape(count, count)
    actual, expected = weights.sum(axis=1), misses.outputs @ misses.weights
    lines = tuple(
        (answer, *(style.total(weight, whole_from=0) for weight in (*weights[code], actual[code], expected[code])))
        for code, answer in enumerate(among)
    )
    mistakes = weights * (1 - np.eye(count))
    was, taken = np.unravel_index(mistakes.argmax(), mistakes.shape)
    sentence = "The likeliest answer is always the actual one."
    if mistakes.any():
        share = style.percent(mistakes[was, taken] / actual[was])
        sentence = f"The commonest mistake is to take “{among[was]}” for “{among[taken]}”, as in {share} of its rows."
    sentence = f"{sentence} {never_likeliest(misses)}".strip()
    caption = f"Each actual answer is split by the likeliest. Expected adds up its chances. {misses.scope(style)}"
    return Confusion(
        sentence, caption, ("Actual answer", *(f"Likeliest: {one}" for one in among), "All", "Expected"), lines
    )


def never_likeliest(misses: Misses) -> str:
    given = np.bincount(likeliest(misses.outputs), minlength=len(misses.truth.among))
    never = [f"“{answer}”" for answer, count in zip(misses.truth.among, given, strict=True) if not count]
    return f"No row has {listed(never, 'or')} as its likeliest answer." if never else ""
