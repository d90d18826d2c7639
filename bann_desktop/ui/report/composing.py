"""Composing and saving a report: the result, the card and how far to trust it, and on request the evidence.

`gather` is slow, and may run in the background. `report` draws, so it needs the main thread.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from bann_desktop.explain.contrasts import HELD_EQUAL
from bann_desktop.explain.figures.forecasts import ForecastFigure
from bann_desktop.explain.figures.likeliest import never_likeliest
from bann_desktop.model import words
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.explanation import Explanation
from bann_desktop.project.findings import Findings, card_of, findings_of
from bann_desktop.project.forecast import Forecast
from bann_desktop.project.report import Drawing, ReportChoices, ReportSection
from bann_desktop.project.scoring.scored import scored_file
from bann_desktop.project.scoring.scored_view import ScoredView, listing
from bann_desktop.project.shaping.account import RowUse, rows_by_use
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.certainty import certainty_of
from bann_desktop.project.verdicts.headline import AUC_MEANING
from bann_desktop.project.verdicts.review import Review, review
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import write_bytes
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.report import appendix
from bann_desktop.ui.report.blocks import (
    Block,
    Heading,
    Paragraph,
    Plot,
    Report,
    TableBlock,
    Voice,
    exhibit_blocks,
    web_page,
)
from bann_desktop.ui.report.pages import Pages
from bann_desktop.ui.report.sections import (
    card_section,
    forecast_section,
    how_good,
    plot_of,
    rules_section,
    what_matters,
)

FORMATS = {".html": "Web page", ".docx": "Word document", ".pdf": "PDF"}
OUTDATED = "This was added before the formula last changed, and shows how things stood then."
MOST_PAGES = 3  # Without what the user adds, and the appendix.
_ABOUT_HOLDING_OUT = "Each of those was predicted by a formula made without it."
_ABOUT_TENTHS = "For the tenths, rows are ranked by their prediction, and their actual rates are compared."
_FROM_THE_FORMULA = "The gap has its own range, above. The points on the other columns come from a formula. "
_FOR_GROUPS = "Single rows differ far more than it can tell, so use it for the averages of groups."
_ONLY_CHANCES = "Use it for how the shares differ between groups, and not to tell a single row's answer."
_HARDLY_MORE = 0.02  # Of the rows, to be right about beyond a guess.
_LITTLE_EXPLAINED = 0.2  # Of the variation.
_WHY_UNUSED = {
    RowUse.HELD_OUT: "were held out for a test",
    RowUse.SEALED: "are sealed for a test",
    RowUse.BLANK_TARGET: "have no value of {target}",
    RowUse.NO_WEIGHT: "have a weight of 0",
    RowUse.LEFT_OUT: "were left out",
}


@dataclass(frozen=True, eq=False)
class Material:
    """All that does not depend on the user's words and exhibits, so that a preview can follow those at once."""

    state: State
    findings: Findings
    plot: Plot | None
    card: Sequence[Block]
    rules: Sequence[Block]
    trust: str
    sections: Mapping[ReportSection, Sequence[Block | Plot]]  # Those for a reviewer that were asked for.
    style: NumberStyle

    @classmethod
    def gather(cls, analysis: Analysis, style: NumberStyle, progress: Progress = SILENT) -> "Material":
        state, reviewed = analysis.state, review(analysis.state)
        card, explanation = card_of(state, style, progress.unreported()), Explanation(state)
        scored = scored_file(analysis, style, progress.unreported())
        findings = findings_of(analysis, reviewed, scored, style, progress)
        if scored and analysis.report.names_rows:
            findings = replace(findings, tables=(listing(ScoredView.of(scored), state.setup), *findings.tables))
        rules, forecast = list(rules_section(reviewed, certainty_of(state), style)), Forecast.of(state)
        parts: dict[ReportSection, Iterable[Block | Plot]] = {
            ReportSection.RULES: rules,
            ReportSection.SURE: [Paragraph(card.doubts), Paragraph(card.notes, Voice.SMALL)],
            ReportSection.MATTERS: what_matters(explanation, style),
            ReportSection.ACCURACY: how_good(explanation, reviewed, style),
            ReportSection.APPENDIX: appendix.for_a_reviewer(analysis, style, progress.unreported()),
            ReportSection.HISTORY: appendix.steps_taken(analysis, style),
        }
        sections = {}
        for section in (one for one in parts if one not in analysis.report.left_out):
            progress.check()
            sections[section] = list(parts[section])
        plot = plot_of(findings.figure, style) if findings.figure else None
        on_card = list(forecast_section(forecast, style) if forecast else card_section(state, card, style)) or rules
        if ReportSection.CARD in analysis.report.left_out or findings.gap or not state.require_formula().active_rules:
            on_card = []
        trust = _FROM_THE_FORMULA * bool(findings.gap and findings.points) + _trust_words(reviewed, style)
        return cls(state, findings, plot, on_card, rules, trust, sections, style)

    def report(self, choices: ReportChoices) -> Report:
        title, formula = self.findings.title(self.state, choices, self.style), self.state.require_formula()
        opening, card = [*self._result(title, choices)], self.card
        trust: list[Block] = [Heading("How far to trust it"), Paragraph(self.trust)]
        if card and not choices.names_rows and _pages(*opening, *card, *trust) > MOST_PAGES:
            card = self.rules
        blocks = [*opening, *([Heading("A closer look")] if choices.exhibits else [])]
        for exhibit in choices.exhibits:
            blocks += exhibit_blocks(exhibit, OUTDATED if exhibit.is_outdated_by(formula) else "")
        closing = [*card, *trust]
        if card and isinstance(heading := card[0], Heading) and _pages(*blocks, *card) < _pages(*blocks, *closing):
            # The last paragraph would have a page to itself.
            closing[0] = replace(heading, starts_page=_pages(*closing) == 1)
        blocks += closing
        for section, own in self.sections.items():
            for block in () if section is ReportSection.RULES and card is self.rules else own:
                blocks += exhibit_blocks(block.exhibit) if isinstance(block, Plot) else [block]
        return _report(title, blocks)

    def _result(self, title: str, choices: ReportChoices) -> Iterator[Block]:
        findings, setup, conclusion = self.findings, self.state.setup, choices.conclusion.strip()
        rows, name, asked = self.style.count(setup.table.rows, "row"), setup.loaded.source.name, setup.loaded.asked
        others = ""
        if (used := len(self.state.background)) < setup.table.rows and not asked.changes_rows:
            rows = f"{self.style.exact(used)} of the {rows}"
            why = (_WHY_UNUSED[use] for use in rows_by_use(setup) if use in _WHY_UNUSED)
            others = (" The others " + " or ".join(why) + ".").format(
                target=self.style.name(setup.require_target().name)
            )
        made = asked.summary.words if asked.summary else "Turned"
        origin = f"{name}, {made[0].lower()}{made[1:]} into {rows}" if asked.changes_rows else f"{rows} of {name}"
        yield Heading(title, 1)
        yield Paragraph(f"From {origin}.{others} {date.today()}.", Voice.SMALL)
        yield Paragraph(conclusion, Voice.LEAD)
        yield Paragraph(findings.lead, Voice.PLAIN if conclusion else Voice.LEAD)
        yield Paragraph(" ".join(findings.cautions), Voice.CAUTION)
        if findings.points:
            yield Paragraph(HELD_EQUAL, introduces=True)
            yield from (Paragraph(point, Voice.POINT) for point in findings.points)
        if self.plot:
            exhibit = self.plot.exhibit
            if not isinstance(findings.figure, ForecastFigure):
                yield Heading(exhibit.title, 3)
            yield from (part for part in exhibit.parts if isinstance(part, Drawing))
            yield Paragraph(exhibit.caption, Voice.SMALL)
        for block in (block for table in findings.tables for block in exhibit_blocks(table)):
            if isinstance(block, TableBlock) and isinstance(findings.figure, ForecastFigure):
                block = replace(block, strong_rows=[len(block.rows) - 1])
            yield block


def _report(title: str, blocks: Iterable[Block]) -> Report:
    return Report(title, [block for block in blocks if not isinstance(block, Paragraph) or block.text])


def _pages(*blocks: Block) -> int:
    return len(Pages(_report("", blocks)))


def _trust_words(reviewed: Review, style: NumberStyle) -> str:
    state, said = reviewed.state, reviewed.scorecard.headline(style)
    if forecast := Forecast.of(state):
        return forecast.record_words(None, style)
    if not (count := len(state.require_formula().active_rules)):
        scope = state.assessment.folds.scope(state.assessment.errors.rows, style)
        return f"The formula has no rule, and gives every row the same prediction. It was tested {scope}."
    rules = style.count(count, "rule")
    errors, is_weak = state.assessment.errors, (state.assessment.errors.r2 or 0) < _LITTLE_EXPLAINED
    guessed = reviewed.scorecard.average.share_right or 0
    sentences = (
        f"The formula has {rules}. {said.clause} {said.detail}",
        _ABOUT_HOLDING_OUT if state.assessment.folds.holds_out else "",
        _ABOUT_TENTHS * (errors.lifts is not None and errors.log_loss is None),
        never_likeliest(state.assessment) if state.assessment.truth.among else AUC_MEANING * (errors.auc is not None),
        _ONLY_CHANCES * (errors.share_right is not None and errors.share_right < guessed + _HARDLY_MORE),
        said.verdict,
        _FOR_GROUPS * (is_weak and errors.log_loss is None),
        "The formula shows what goes together, and not what causes what.",
    )
    return " ".join(filter(None, sentences))


def write_report(analysis: Analysis, path: Path) -> None:
    """All at once, for the command line."""
    analysis.state.setup.protect_source(path)
    save_report(Material.gather(analysis, analysis.state.setup.style(local_style())).report(analysis.report), path)


def save_report(report: Report, path: Path) -> None:
    match path.suffix.lower():
        case ".pdf":
            content = Pages(report).pdf()
        case ".docx":
            from bann_desktop.ui.report.word import word_document  # Its library would slow every start.

            content = word_document(report)
        case ".html":
            content = web_page(report).encode("utf-8")
        case _:
            raise UserError(
                f"A report is saved as {words.listed(list(FORMATS), 'or')}. End its name with one of those."
            )
    write_bytes(path, content)
