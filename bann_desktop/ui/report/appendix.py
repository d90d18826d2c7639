"""The report's appendix: what a reviewer needs to repeat the analysis, and every step that led to the formula.

The reader's notices and most of the checks' messages quote cells as examples, so they stay in the app.
"""

from collections.abc import Collection, Iterator
from itertools import pairwise

from bann_desktop import __version__
from bann_desktop.data.checks import Code, Finding
from bann_desktop.data.exclusions import Filter
from bann_desktop.data.loaded import LoadedTable
from bann_desktop.model.conditions import RuleKind
from bann_desktop.model.formula import Formula
from bann_desktop.model.number_style import NumberStyle
from bann_desktop.model.scoring.model import NumberedRules, rules_for_a_blank, rules_for_a_new_category
from bann_desktop.model.table import Table
from bann_desktop.model.words import listed, quoted, some_listed, stand_ins_sentence
from bann_desktop.project.analysis import Analysis, Entry
from bann_desktop.project.exports import private_columns
from bann_desktop.project.setup import Setup
from bann_desktop.project.shaping.account import account, choices_in_words
from bann_desktop.project.state import State
from bann_desktop.project.verdicts.effects import Effect
from bann_desktop.project.verdicts.headline import figure_words
from bann_desktop.project.verdicts.review import limit_costs
from bann_desktop.support.progress import Progress
from bann_desktop.training.options import Method, Options, Style
from bann_desktop.ui.report.blocks import Block, Heading, Paragraph, TableBlock, Voice
from bann_desktop.ui.widgets.reading_controls import setting_name

_MOST_NAMED = 60  # The most columns that one list names.
_NETWORKS = {
    Method.SEARCH: "A binary network (BANN), by search",
    Method.PAPER: "A binary network, by the paper's method",
}
_KINDS = {
    RuleKind.SLOPE: "slopes",
    RuleKind.THRESHOLD: "thresholds",
    RuleKind.SUM: "weighted sums",
    RuleKind.CATEGORIES: "sets of categories",
    RuleKind.BLANK: "blank cells",
    RuleKind.AND: "tests joined by “and”",
}
_IS_AN_ID = "it looks like an ID or a name, so it says nothing about new rows"
_READING = {"encoding": "Encoding", "separator": "Separator", "decimal": "Decimal mark", "date_order": "Dates"}


def for_a_reviewer(analysis: Analysis, style: NumberStyle, progress: Progress) -> Iterator[Block]:
    setup, formula = analysis.state.setup, analysis.state.require_formula()
    private = private_columns(analysis.state)
    yield Heading("Appendix: how to repeat it")
    yield Heading("The rows", 3)
    yield from _rows(setup, private, style)
    yield Heading("The columns", 3)
    yield from _columns(setup, formula, private, style)
    if setup.knowledge.directions:
        costs = limit_costs(analysis.state, analysis.state.trained_with or analysis.options, progress)
        yield from (Paragraph(cost.sentence(style)) for cost in costs)
    yield Heading("Settings", 3)
    yield TableBlock(("Setting", "Value"), [*_file_settings(setup.loaded), *_training_settings(analysis.state, style)])
    if formula.active_rules:
        yield Heading("How blanks and new categories score", 3)
        yield from _blanks_and_new_categories(formula, setup.table, style)
    yield Heading("The formula as text", 3)
    yield Paragraph(str(formula), Voice.CODE)
    yield Paragraph(
        "This text is the whole model, and can be pasted back into the app. "
        f"Made with BANN Desktop {__version__}, after Leblanc and Germain, “Seeking Interpretability and "
        "Explainability in Binary Activated Neural Networks” (2024).",
        Voice.SMALL,
    )


def _rows(setup: Setup, private: Collection[str], style: NumberStyle) -> Iterator[Block]:
    lines = [(line.use, line.why, style.exact(line.rows)) for line in account(setup, style, private)]
    yield TableBlock(("Rows of the file", "Purpose, or reason", "Count"), lines, numeric=(2,))
    yield Paragraph(setup.folds.sentence)
    for name, cells in setup.loaded.unreadable.items():
        yield Paragraph(f'In "{name}", {style.count(len(cells.rows), "cell")} could not be read, and counted as blank.')


def _columns(setup: Setup, formula: Formula, private: Collection[str], style: NumberStyle) -> Iterator[Block]:
    used = {*formula.columns, *formula.source_columns}
    unneeded = [name for name in setup.inputs if name not in used]
    reads = f"The formula reads {some_listed(formula.columns, _MOST_NAMED) or 'no column'}."
    spares = (
        f" It does without {style.count(len(unneeded), 'input')}: {some_listed(unneeded, _MOST_NAMED)}."
        if unneeded
        else ""
    )
    yield Paragraph(reads + spares)
    yield from map(Paragraph, choices_in_words(setup, private))
    reasons = {finding.column: _reason(finding) for finding in setup.findings if finding.sets_aside}
    kept = {setup.require_target().name, *setup.inputs, *setup.weighting, *used}
    aside = [name for name in setup.table.names if name not in kept]
    yield from (
        Paragraph(f'"{name}" is set aside: {reasons[name]}.') for name in aside[:_MOST_NAMED] if name in reasons
    )
    if by_choice := [name for name in aside if name not in reasons]:
        yield Paragraph(f"Ignored by choice: {some_listed(by_choice, _MOST_NAMED)}.")
    for finding in setup.standing_findings:
        if finding.code is Code.YES_NO and formula.scale.is_made_for(setup.require_target()):
            continue  # It is advice on choosing a scale.
        if finding.sets_aside:
            if finding.column in used:
                warning = f'"{finding.column}" is used despite a warning: {_reason(finding)}.'
                yield Paragraph(warning, Voice.CAUTION)
        elif finding.column not in private and (finding.code is not Code.SPELLINGS or finding.column in used):
            yield Paragraph(finding.message)


def _reason(finding: Finding) -> str:
    return _IS_AN_ID if finding.code is Code.IDENTIFIER else finding.reason


def _file_settings(loaded: LoadedTable) -> Iterator[tuple[str, str]]:
    yield "File", loaded.source.name
    yield "Its SHA-256 checksum", loaded.source.checksum
    if loaded.used.sheet:
        yield "Sheet", loaded.used.sheet
    yield "Column names", f"In row {loaded.used.header_row}" if loaded.used.header_row else "None in the file"
    for setting, name in _READING.items():
        if value := getattr(loaded.used, setting):
            yield name, setting_name(setting, value)
    if kinds := loaded.asked.kinds:
        yield "Kinds that were set", ", ".join(f"{name} as {kind}" for name, kind in kinds.items())


def _training_settings(state: State, style: NumberStyle) -> Iterator[tuple[str, str]]:
    if state.setup.plan is not None:
        yield "Folds", style.exact(len(state.assessment.folds.folds))
        yield "Seed of the folds", str(state.setup.plan.seed)
    scale = state.require_formula().scale
    # A formula that was pasted over a trained one can be on another scale than training chose.
    reason = state.curve.scale_reason if state.curve and state.curve.formulas[-1].scale is scale else ""
    yield "How rules combine", f"{scale.words.setting}. {reason}" if reason else scale.words.setting
    if state.trained is None:
        yield "Training", "None: the rules were written by hand"
        return
    if state.trained_with is None:
        yield "Training", "Its options are not known: the release that saved this project did not keep them"
    else:
        yield from _options(state.trained_with, style)
    yield "Size taken", style.count(len(state.trained.rules), "rule") + (", then edited" if state.is_edited else "")


def _options(options: Options, style: NumberStyle) -> Iterator[tuple[str, str]]:
    yield "Training", "Plain rules" if options.style is Style.PLAIN else _NETWORKS[options.method]
    yield "Seed of the training", str(options.seed)
    unused = [name for kind, name in _KINDS.items() if kind in options.style.kinds - options.kinds]
    yield "Kinds of rule", f"All but {listed(unused)}" if unused else "All that the style has"
    most = [style.count(options.max_rules, "rule"), f"{style.count(options.max_columns, 'column')} in a rule"]
    if options.max_formula_columns:
        most.append(f"{style.count(options.max_formula_columns, 'column')} in all")
    yield "At most", listed(most)


def _blanks_and_new_categories(formula: Formula, table: Table, style: NumberStyle) -> Iterator[Block]:
    def outcome(rules: NumberedRules) -> str:
        return "; ".join(
            f"rule {number} applies ({rule.scale.amount_words(rule.amount, style)})"
            if len(rule.columns) == 1
            else f"rule {number} may apply"
            for number, rule in rules
        )

    lines = [
        (column.name, outcome(rules_for_a_blank(formula, column)), outcome(rules_for_a_new_category(formula, column)))
        for column in table.select(formula.columns)
    ]
    lines = [line for line in lines if any(line[1:])]
    summary = (
        "These are the columns where a rule then applies:" if lines else "So neither has any effect in this formula."
    )
    blanks = "A blank"
    if formula.active_stand_ins:
        blanks = f"{stand_ins_sentence(formula, style)} Any other blank"
        summary = "In these columns, a rule sets them apart:" if lines else "No rule sets either apart."
    calculated = " A calculated column is blank if a column in it is, or if it divides by zero."
    yield Paragraph(
        f'{blanks} fails every test except "is blank", and adds nothing to a slope. A category that training never saw '
        f'fails "is" and passes "is not".{calculated if formula.active_definitions else ""} {summary}',
        introduces=bool(lines),
    )
    if lines:
        yield TableBlock(("Column", "If it is blank", "If the category is new"), lines)


def steps_taken(analysis: Analysis, style: NumberStyle) -> Iterator[Block]:
    entries, setup = analysis.measured().done, analysis.state.setup
    decisions = {place for place, pair in enumerate(pairwise(entries), 1) if _only_decides(*pair)}
    lines, private = [], private_columns(analysis.state)
    for place, entry in enumerate(entries):
        # Of several tries at a decision in a row, only the last is told, and any with a note.
        if {place, place + 1} <= decisions and not entry.note:
            continue
        touched = _columns_touched(entries[max(place - 1, 0)].state, entry.state)
        named = listed(quoted(sorted(touched & private)))
        words = f"Made a change that involved {named}" if named else entry.description
        words += f"\nNote: {entry.note}" if entry.note else ""
        lines.append((words, *_figures(None if place in decisions else entry.effect, style)))
    measure = setup.require_target().kind.measure
    headings = ("Step", measure.capitalize(), "Change", "Rows affected")
    filled = [column for column in range(len(headings)) if any(line[column] for line in lines)]
    cells = [[line[column] for column in filled] for line in (headings, *lines)]
    yield Heading("How the formula came to be")
    yield TableBlock(cells[0], cells[1:], numeric=range(1, len(filled)))
    yield Paragraph("A step is called better or worse only where its change in error is beyond noise.", Voice.SMALL)


def _columns_touched(before: State, after: State) -> set[str]:
    """The columns whose cells the description of a step may quote."""
    changed = _statements(before) ^ _statements(after)
    if before.formula and after.formula and before.trained == after.trained:  # Training is told by its size alone.
        changed |= {(rule, rule.columns) for rule in {*before.formula.rules} ^ {*after.formula.rules}}
    if (target := after.setup.target) and before.setup.answers is not after.setup.answers:
        changed |= {(answer, (target.name,)) for answer in target.answers}
    return {name for _, columns in changed for name in columns}


def _statements(state: State) -> set[tuple[object, tuple[str, ...]]]:
    """What the user has said in terms of cells, each with the columns that it is about."""
    setup = state.setup
    said: set[tuple[object, tuple[str, ...]]] = {(order, (name,)) for name, order in setup.knowledge.orders.items()}
    return said | {(one.condition, one.condition.columns) for one in setup.exclusions if isinstance(one, Filter)}


def _only_decides(before: Entry, after: Entry) -> bool:
    """Whether the step changed which rows are selected, and no prediction."""
    return after.state.decision != before.state.decision and after.state.formula == before.state.formula


def _figures(effect: Effect | None, style: NumberStyle) -> tuple[str, str, str]:
    """The error after a step, how it changed, and how many rows the step touched."""
    if effect is None:
        return "", "", ""
    return (
        figure_words(effect.measure, effect.figure, style),
        effect.words(style),
        "" if effect.rows_affected is None else style.exact(effect.rows_affected),
    )
