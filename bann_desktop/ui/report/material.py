"""Composing a report. Gathering is the slow part, and may run in the background; `report` draws, and may not."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from bann_desktop.explain.figures.ranking import Ranking, column_ranking
from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.explanation import Explanation
from bann_desktop.project.report import Cells, Exhibit, ReportChoices, ReportSection
from bann_desktop.project.report_findings import ReportFindings
from bann_desktop.project.verdicts.certainty import certainty_of
from bann_desktop.support.progress import SILENT, Progress
from bann_desktop.ui.report import answer, appendix, evidence
from bann_desktop.ui.report.blocks import Block, Heading, Paragraph, Plot, Report, exhibit_blocks

OUTDATED = "This was added before the formula last changed, and shows how things stood then."
_LONGEST_UP_FRONT = 40  # Rows of an added table.


@dataclass(frozen=True, eq=False)
class Material:
    """All that does not depend on the user's choices, so that a preview can follow them at once."""

    results: ReportFindings
    ranking: Ranking
    decision: str
    sections: Mapping[ReportSection, Sequence[Block | Plot]]  # Those after the first page.
    style: NumberStyle

    @classmethod
    def gather(
        cls,
        analysis: Analysis,
        style: NumberStyle,
        left_out: Collection[ReportSection] = (),
        progress: Progress = SILENT,
    ) -> "Material":
        state = analysis.state
        results, explanation = ReportFindings.of(state, style, progress.unreported()), Explanation(state)
        progress.check()
        ranking = column_ranking(explanation.shap, style)
        parts: dict[ReportSection, Iterator[Block | Plot]] = {
            ReportSection.RULES: answer.rules(results, certainty_of(state), style),
            ReportSection.MATTERS: evidence.what_matters(explanation, ranking, style),
            ReportSection.ACCURACY: evidence.how_good(explanation, results, style),
            ReportSection.APPENDIX: appendix.for_a_reviewer(analysis, style, progress.unreported()),
            ReportSection.HISTORY: appendix.history(analysis, style),
        }
        sections = {}
        for section, blocks in parts.items():
            progress.check()
            sections[section] = [] if section in left_out else list(blocks)
        return cls(results, ranking, answer.decision_sentence(state, style), sections, style)

    def report(self, choices: ReportChoices) -> Report:
        blocks = [block for block in self._blocks(choices) if not isinstance(block, Paragraph) or block.text]
        return Report(answer.title(self.results.card.card.formula, choices), blocks)

    def _blocks(self, choices: ReportChoices) -> Iterator[Block]:
        results, formula = self.results, self.results.card.card.formula
        yield from answer.opening(results, self.ranking, choices, self.style)
        yield Paragraph(self.decision)
        if ReportSection.SURE not in choices.left_out:
            yield from answer.how_sure(results)
        if ReportSection.CARD not in choices.left_out:
            yield from answer.card(results, choices, self.style)
        yield from _added("A closer look", [one for one in choices.exhibits if not _is_long(one)], formula)
        for section, blocks in self.sections.items():
            if section is ReportSection.APPENDIX:
                yield from _added("Listings", [one for one in choices.exhibits if _is_long(one)], formula)
            for block in () if section in choices.left_out else blocks:
                yield from exhibit_blocks(block.exhibit) if isinstance(block, Plot) else [block]


def _is_long(exhibit: Exhibit) -> bool:
    """Such a table goes after the evidence, which it would otherwise push back by pages."""
    return any(isinstance(part, Cells) and len(part.rows) > _LONGEST_UP_FRONT for part in exhibit.parts)


def _added(heading: str, exhibits: Sequence[Exhibit], formula: Formula) -> Iterator[Block]:
    if exhibits:
        yield Heading(heading)
    for exhibit in exhibits:
        yield from exhibit_blocks(exhibit, OUTDATED if exhibit.is_outdated_by(formula) else "")
