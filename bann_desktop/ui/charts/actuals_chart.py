"""A report's chart of an average or of the answers, with a bar for each group."""

import numpy as np

from bann_desktop.explain.figures.actuals import LEAST_LABELLED, Actuals
from bann_desktop.ui.charts.canvas import Bars, Key, Line, Text
from bann_desktop.ui.charts.figure_chart import FigureChart

_REACH = 0.42  # Half a bar's thickness, in lines.
_LETTERS_ACROSS, _SAMPLE_LETTERS = 65, 7


class ActualsChart(FigureChart[Actuals]):
    """It is only drawn on paper, so it has no hover details and no cells to copy."""

    usual_title = "By group"

    def draw_figure(self, figure: Actuals) -> None:
        self.title.setText(figure.title)
        places, (first, last) = np.arange(len(figure.names)), self.list_down("", figure.names, 40)
        ends, answers = figure.means.cumsum(axis=0), figure.target.among
        for means, tips, ink, letters in zip(figure.means, ends, figure.inks, figure.letter_inks, strict=True):
            self.add(Bars(places - _REACH, places + _REACH, tips - means, tips, ink))
            for at, (mean, tip) in enumerate(zip(means, tips, strict=True)):
                if not answers:
                    self.add(Text(at, max(tip, 0), figure.numerals(mean), self.colors.text))
                elif mean >= LEAST_LABELLED:
                    self.add(Text(at, tip - mean / 2, self.numbers.percent(mean), letters, (0, 0)))
        samples = {answer: Line([], [], ink, 9) for answer, ink in zip(answers, figure.inks, strict=False)}
        self.add(Key(samples, self.colors.muted))
        self.value_axis.show_numbers(
            "", style=self.numbers.for_shares if figure.numerals.is_share else figure.numerals.style
        )
        room = 1.03 if answers else 1.15
        self.frame((first - key_lines(figure), last), (min(ends.min(), 0), room * max(ends.max(), 0) or 1))


def key_lines(figure: Actuals) -> int:
    """How many its key may take, across a page."""
    return -(-sum(len(answer) + _SAMPLE_LETTERS for answer in figure.target.among) // _LETTERS_ACROSS)
