"""The report's last part: what was left out and why, and every step that was taken."""

from collections.abc import Iterator
from itertools import pairwise

from bann_desktop import __version__
from bann_desktop.model.language.changes import change_words
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.model.language.words import listed
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.overview import RowUse, left_out_counts, rows_by_use, split_words
from bann_desktop.project.setup import Setup
from bann_desktop.ui.report.blocks import Block, Heading, Listing, Paragraph

_USES = {
    RowUse.FIT: "Used to fit the formula",
    RowUse.VALIDATION: "Held out to choose its size and to judge edits (validation)",
    RowUse.TEST: "Held out for the final figures (test)",
    RowUse.BLANK_TARGET: "Left out of training, since the column to predict is blank",
}


def record(analysis: Analysis, style: NumberStyle) -> Iterator[Block]:
    setup = analysis.state.setup
    yield Heading("The data")
    yield from _rows(setup, style)
    yield from _columns(analysis, style)
    yield Heading("How the formula came to be")
    yield _steps(analysis.measured(), style)
    yield Paragraph(
        f"The typical miss is the mean absolute error; in this list it is on the {setup.judging_name} rows. "
        f"Made with BANN Desktop {__version__}, after Leblanc and Germain, “Seeking Interpretability and "
        "Explainability in Binary Activated Neural Networks” (2024).",
        "small",
    )


def _rows(setup: Setup, style: NumberStyle) -> Iterator[Block]:
    counts = {_USES[use]: len(rows) for use, rows in rows_by_use(setup).items()}
    counts |= {f"Not data: {reason}": count for reason, count in left_out_counts(setup.loaded).items()}
    yield Listing(("Rows of the file", "Count"), [(use, style.exact(count)) for use, count in counts.items()], (1,))
    yield Paragraph(split_words(setup, style) or "The held-out rows were chosen at random.")
    for name, cells in setup.loaded.unreadable.items():
        yield Paragraph(f'In "{name}", {style.count(len(cells.rows), "cell")} could not be read, and counted as blank.')
    yield from map(Paragraph, setup.loaded.notices)


def _columns(analysis: Analysis, style: NumberStyle) -> Iterator[Block]:
    setup, used = analysis.state.setup, analysis.state.require_formula().columns
    reasons = {finding.column: finding.message for finding in setup.findings if finding.sets_aside}
    kept = {setup.require_target().name, *setup.inputs, *used}
    if aside := [(name, reasons.get(name, "Ignored by choice.")) for name in setup.table.names if name not in kept]:
        yield Listing(("Column left out", "Why"), aside)
    if unneeded := [name for name in setup.inputs if name not in used]:
        yield Paragraph(f"The formula does without {style.count(len(unneeded), 'input')}: {listed(unneeded)}.")
    for finding in setup.findings:
        if not finding.sets_aside:
            yield Paragraph(finding.message)
        elif finding.column in used:
            yield Paragraph(f"Used despite a warning: {finding.message}")


def _steps(analysis: Analysis, style: NumberStyle) -> Listing:
    lines = []
    for before, entry in pairwise([None, *analysis.done]):
        assert entry is not None
        effect, miss, cost, moved = entry.effect, "", "", ""
        if effect:
            miss = f"±{style.rounded(effect.typical_miss, 4)}"
            if before and before.effect and effect.rows_affected is not None:
                cost = change_words(before.effect.typical_miss, effect.typical_miss, style)
                moved = style.exact(effect.rows_affected)
        lines.append((entry.description + (f"\nNote: {entry.note}" if entry.note else ""), miss, cost, moved))
    return Listing(("Step", "Typical miss", "Change", "Rows affected"), lines, numeric=(1, 2, 3))
