"""The query: steps that read the cells and work out the formula, and then the table's columns with the answers."""

import csv
import math
from collections.abc import Collection, Iterable, Iterator, Mapping

from bann_desktop.export.sql.cells import CellReader, Steps, comment, commented
from bann_desktop.export.sql.dialects import DIALECTS, Dialect
from bann_desktop.export.sql.expressions import MOST_POINTS, Values, literal
from bann_desktop.export.translation import chance_name, definitions_with_exposure, sources_with_exposure
from bann_desktop.model.decimals import exact_text
from bann_desktop.model.editing.parts import levels_named
from bann_desktop.model.metrics import TIE
from bann_desktop.model.scale_words import POINTS_TO_DOUBLE
from bann_desktop.model.scoring.decisions import Top, decision_words
from bann_desktop.model.scoring.model import ScoringModel, SeenColumn
from bann_desktop.model.table import PERCENT_POINTS, ColumnFormat, DateOrder, Kind, unused_name
from bann_desktop.model.words import listed
from bann_desktop.support.errors import UserError


def sql_text(model: ScoringModel, table: str = "data", dialect: str = "sqlite", *, taken: Collection[str] = ()) -> str:
    """`taken` is the names of the table's columns, as far as they are known."""
    if dialect not in DIALECTS:
        raise UserError(f'There is no SQL dialect called "{dialect}". Choose {listed(list(DIALECTS), "or")}.')
    formula, engine = model.formula, DIALECTS[dialect]
    chain, steps = engine.chain, Steps(engine.chain.alias)
    cells = (chain.key.format(f"t.{engine.name(name)}") for name in sources_with_exposure(formula))
    row = chain.row.format(cells="".join(cells))
    notes = filter(None, _notes(model, engine, sql_remarks(model, table, dialect)))
    steps.add(0, "source", "".join(f"-- {note}\n  " for note in notes) + row)
    readers = _read_cells(model, engine, steps)
    names = {name: reader.value for name, reader in readers.items()}
    values = Values(model, engine, names, steps)
    answers: dict[str, str] = {}  # Where the steps have each column that the query returns.
    for number, definition in enumerate(definitions_with_exposure(formula), 1):
        name = f"calculated_{number}"
        answers[name] = names[definition.name] = steps.then(name, values.calculation(definition), str(definition))
    if isinstance(model.decision, Top) and chain.unpacked:
        answers["row_order"] = steps.add(0, "row_order", engine.row_order)
    answers |= _predictions(values, steps, readers)
    answers |= _range_ends(values, steps, answers["prediction"])
    text = _Query(engine, steps, _table_parts(table), [*taken, *readers, formula.target]).text(model, answers, row)
    if "\0" in text:
        raise UserError("A name or a category in this formula has a NUL character, which SQL cannot hold.")
    return text


def _predictions(values: Values, steps: Steps, readers: Mapping[str, CellReader]) -> dict[str, str]:
    """They are NULL for a row with a cell that cannot be read."""
    formula = values.model.formula
    outputs = [values.prediction(one) for one in formula.by_answer]
    if faults := "\n    OR ".join(filter(None, (readers[name].is_unreadable for name in formula.source_columns))):
        outputs = [f"CASE WHEN {faults} THEN NULL ELSE\n  {output} END" for output in outputs]
    if formula.among:
        return _chances(dict(zip(formula.among, outputs, strict=True)), values.engine, steps)
    if formula.exposure is None:
        return {"prediction": steps.then("prediction", outputs[0])}
    rate, units = steps.then("rate", outputs[0]), values.of(formula.exposure)
    return {"rate": rate, "prediction": steps.then("prediction", f"CASE WHEN {units} >= 0 THEN {rate} * {units} END")}


def _range_ends(values: Values, steps: Steps, prediction: str) -> dict[str, str]:
    """A forecast has them."""
    error_range, (least, most) = values.model.error_range, values.model.range_span
    if error_range is None or error_range.widths is None:
        return {}
    reach = values.total(error_range.widths)
    reach = f"({reach}) * ABS({prediction})" if error_range.is_relative else reach
    if error_range.ahead:
        reach = f"CASE WHEN {values.holds(error_range.ahead)} THEN {reach} END"
    reach = steps.then("reach", reach)

    def held(end: str, beyond: str, bound: float) -> str:
        if math.isinf(bound):
            return end
        return f"CASE WHEN {end} {beyond} {values.number(bound)} THEN {values.number(bound)} ELSE {end} END"

    return {
        "prediction_low": steps.then("prediction_low", held(f"{prediction} - {reach}", "<", least)),
        "prediction_high": steps.then("prediction_high", held(f"{prediction} + {reach}", ">", most)),
    }


def _chances(points: Mapping[str, str], engine: Dialect, steps: Steps) -> dict[str, str]:
    """From the points of several answers, the likeliest and the chance of each."""
    step, numbered = max(steps.columns) + 1, list(enumerate(points, 1))
    totals = {answer: steps.add(step, f"points_{number}", points[answer], answer) for number, answer in numbered}
    most = steps.then("most_points", f"{engine.greatest}({', '.join(totals.values())})")
    odds = {}
    for number, answer in numbered:
        lead = f"{totals[answer]} - {most}"
        power = f"CASE WHEN {lead} > -{MOST_POINTS} THEN POWER(2e0, ({lead}) / {POINTS_TO_DOUBLE}.0)"
        odds[answer] = steps.add(step + 2, f"odds_{number}", f"{power} WHEN {lead} < 0 THEN 0 END")
    choices = " ".join(f"WHEN {odds[answer]} >= 1 - {TIE} THEN {engine.string(answer)}" for answer in odds)
    found, all_odds = {"prediction": steps.then("prediction", f"CASE {choices} END")}, " + ".join(odds.values())
    for number, answer in numbered:
        found[chance_name(answer)] = steps.add(step + 3, f"chance_{number}", f"{odds[answer]} / ({all_odds})")
    return found


def _read_cells(model: ScoringModel, engine: Dialect, steps: Steps) -> dict[str, CellReader]:
    formula, readers = model.formula, {}
    for number, (name, kind) in enumerate(sources_with_exposure(formula).items(), 1):
        seen = model.columns.get(name) or (model.exposure if name == formula.exposure else None)
        is_only_exposure = name == formula.exposure and name not in formula.source_columns
        words = "For a table without this exposure, put 1 in its place" if is_only_exposure else ""
        # SQLite would take an unknown bare name for a string.
        cell = steps.add(0, f"cell_{number}", engine.chain.cell.format(f"t.{engine.name(name)}"), words)
        seen = seen or SeenColumn(ColumnFormat(kind or Kind.CATEGORY))
        readers[name] = CellReader(steps, engine, number, cell, seen, levels_named(formula, name))
    return readers


class _Query:
    """The steps never hold the table's names, so a table may have a `rate` or a `rank` of its own."""

    def __init__(self, engine: Dialect, steps: Steps, table: list[str], taken: list[str]) -> None:
        self._engine, self._steps, self._taken = engine, steps, taken
        self._names = [unused_name(f"step_{number}", table) for number in range(1, len(steps.columns) + 1)]
        self._table = ".".join(map(engine.name, table)) + " AS t"

    def text(self, model: ScoringModel, answers: Mapping[str, str], row: str) -> str:
        """`answers` says where the steps have each column to return, and `row` is what they keep of a row."""
        engine, chain, decision, formula = self._engine, self._engine.chain, model.decision, model.formula
        prediction = answers[chance_name(str(formula.positive)) if formula.among else "prediction"]
        columns = [chain.unpacked or "t.*", *(self._named(self._of_row(one), name) for name, one in answers.items())]
        table, ending = self._table, ""
        if isinstance(decision, Top):
            order = answers.get("row_order", f"t.{unused_name('row_order', self._taken)}")
            if not chain.unpacked:  # Of two columns with one name, SQLite reads the first.
                table = f"(SELECT {self._named(engine.row_order, 'row_order')}, t.* FROM {table}) AS t"
            ending = engine.in_order.format(order) + "\n"
            level = self._of_row(f"CASE WHEN {prediction} IS NOT NULL THEN {engine.significant.format(prediction)} END")
            rank = f"ROW_NUMBER() OVER (ORDER BY {level} {engine.descending}, {order})"
            columns.append(commented(self._named(rank, "rank"), "Of rows that tie, the one read first goes first"))
            test = f"{rank} <= {decision.count} AND {self._of_row(prediction)} IS NOT NULL"
        elif decision is not None:
            test = f"{self._of_row(prediction)} > {literal(decision.cut_off)}"
        if decision is not None:
            chosen = self._named(f"CASE WHEN {test} THEN 1 ELSE 0 END", "selected")
            columns.append(commented(chosen, f"1 for {decision_words(decision, formula)}"))
        steps, listed = "".join(self._chain()), ",\n  ".join(columns)
        query = chain.query.format(steps=steps, columns=listed, table=table, last=self._names[-1], row=row)
        return f"{query}\n{ending}"

    def _chain(self) -> Iterator[str]:
        engine, before = self._engine, ""
        for name, (step, columns) in zip(self._names, sorted(self._steps.columns.items()), strict=True):
            template, listed = engine.chain.later if before else engine.chain.first, ",\n  ".join(columns)
            yield template.format(
                name=name, number=step + 1, columns=listed, table=self._table, before=before, barrier=engine.barrier
            )
            before = name

    def _of_row(self, value: str) -> str:
        return self._engine.chain.answer.format(value=value, last=self._names[-1])

    def _named(self, value: str, name: str) -> str:
        """MySQL reserves `rank`."""
        name = unused_name(name, self._taken)
        return f"{value} AS {self._engine.name(name) if name.startswith((chance_name(''), 'rank')) else name}"


def sql_remarks(model: ScoringModel, table: str, dialect: str) -> Iterator[str]:
    """Why the query might give a row no prediction, or not run."""
    engine = DIALECTS[dialect]
    yield from engine.notes
    yield from _forms(model)
    names = (*_table_parts(table), *sources_with_exposure(model.formula))
    if engine.minds_case and (name := next((name for name in names if name != name.lower()), None)):
        yield (
            f'{engine.title} has "{name}" as "{name.lower()}" if it was made without quotes. '
            "Then give the table in small letters, and change the columns likewise in the query's first step."
        )


def _forms(model: ScoringModel) -> Iterator[str]:
    for name, written in model.formats.items():
        if written.kind is Kind.DATE:
            others = {DateOrder.DAY_FIRST: ", 25/03/2024", DateOrder.MONTH_FIRST: ", 03/25/2024", None: ""}
            form = f"2024-03-25 14:30{others[written.date_order]} or 20240325"
        elif written.notation:
            form = "1:05:30 or a number of seconds"
        elif written.decimal == "," or written.unit:
            unit = None if written.unit == PERCENT_POINTS else written.unit
            form = " ".join(filter(None, ("1250,5" if written.decimal == "," else "1250.5", unit)))
        else:
            continue
        yield f'Text in "{name}" must be written like {form}, or its row gets no prediction.'


def _notes(model: ScoringModel, engine: Dialect, remarks: Iterable[str]) -> Iterator[str]:
    """What someone who has only the query needs to know."""
    formula, formats = model.formula, model.formats.values()
    yield f"{comment(formula.outcome.whole_title)}, for {engine.title}. Made with BANN Desktop."
    for name, value in formula.active_stand_ins.items():
        yield f"A blank in {comment(name)} counts as {exact_text(value)}."
    has_doublings = any(rule.slope and rule.slope.doubles for rule in formula.rules)
    if not formula.scale.is_linear or formula.definitions or has_doublings:
        yield engine.functions_note
    if any(written.kind is Kind.DATE for written in formats):
        yield engine.date_note
    yield "The prediction is NULL if a number or a date is in a form that the query cannot read."
    yield from map(comment, remarks)
    if model.target and model.target.format.notation:
        yield "The prediction is in seconds."


def _table_parts(table: str) -> list[str]:
    """`schema.table`; double quotes keep a dot inside a part."""
    parts = next(csv.reader([table.strip()], delimiter=".")) if table.isprintable() else []
    if not parts or not all(parts):
        raise UserError(f'"{table}" is not the name of a table. Write it like sales, or with its schema, shop.sales.')
    return parts
