"""An analysis as JSON values, and back. The keys are the file format, which docs/project-file.md describes.

Anything out of shape raises one of `DAMAGE`, here and not later in the window.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache, partial
from itertools import starmap
from typing import Generic, TypeVar

from bann_desktop.data.loaded import LoadedTable
from bann_desktop.model.dates import EARLIEST, LATEST
from bann_desktop.model.folds import Folds
from bann_desktop.model.formula import Formula
from bann_desktop.model.parsing import parse_formula
from bann_desktop.model.rules import Rule
from bann_desktop.model.scoring.decisions import decision_from_json, decision_to_json
from bann_desktop.project.analysis import Analysis, Entry
from bann_desktop.project.assessment import CrossValidation
from bann_desktop.project.report import MOST_EXHIBITS, Cells, Drawing, Exhibit, GroupPair, ReportChoices, ReportSection
from bann_desktop.project.setup import Setup
from bann_desktop.project.state import Curve, Kept, Outlook, State, can_read
from bann_desktop.project.storage.setups import (
    Fetch,
    Store,
    decode_folds,
    decode_scoring,
    decode_setup,
    decode_table,
    encode_folds,
    encode_scoring,
    encode_setup,
    encode_table,
    require_folds_fit,
)
from bann_desktop.project.verdicts.effects import Effect
from bann_desktop.support.saved import Json, checked, checked_texts, decoded, maybe, require, require_standard
from bann_desktop.training.options import Options
from bann_desktop.training.trainer import Step

_T = TypeVar("_T", bound=Hashable)
_Formulas = tuple[Formula, ...]

_PLAIN_FIELDS = ("fit_mse", "fit_figure", "held_out_mse", "held_out_figure", "written", "scale_reason")

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_LONGEST_SIDE = 20_000  # Pixels.


def encode(analysis: Analysis, store: Store) -> Json:
    tables = _Shared[LoadedTable](lambda loaded: encode_table(loaded, store))
    folds = _Shared[Folds](lambda one: encode_folds(one, store))
    setups = _Shared[Setup](lambda one: encode_setup(one, tables.index(one.loaded), folds.index(one.folds), store))
    validations = _Shared[CrossValidation](lambda one: _encode_validation(one, folds.index(one.folds)))
    curves = _Shared[Curve](_encode_curve)
    retrainings = _Shared[_Formulas](lambda formulas: {"formulas": [*map(str, formulas)]})

    def state_of(state: State) -> Json:
        return {
            "setup": setups.index(state.setup),
            "curve": state.curve and curves.index(state.curve),
            "formula": maybe(str, state.formula),
            "trained": maybe(str, state.trained),
            "trained_with": state.trained_with,
            "validation": state.validation and validations.index(state.validation),
            "decision": maybe(decision_to_json, state.decision),
            "outlook": state.outlook,
            "retrainings": retrainings.index(state.retrainings) if state.retrainings else None,
        }

    def entry_of(entry: Entry) -> Json:
        return {"description": entry.description, "note": entry.note, "effect": entry.effect, "skips": entry.skips}

    return {
        "history": [entry_of(entry) | state_of(entry.state) for entry in analysis.entries],
        "kept": [{"name": kept.name} | state_of(kept.state) for kept in analysis.kept],
        "report": analysis.report,
        "scoring": analysis.scoring and encode_scoring(analysis.scoring, analysis.state.formula, store),
        "position": analysis.position,
        "options": analysis.options,
        "retrainings": retrainings.encoded,
        "curves": curves.encoded,
        "validations": validations.encoded,
        "setups": setups.encoded,
        "folds": folds.encoded,
        "tables": tables.encoded,
    }


class _Shared(Generic[_T]):
    """Values that many steps refer to, each written once."""

    def __init__(self, encode_one: Callable[[_T], Json]) -> None:
        self.encoded: list[Json] = []
        self._encode_one = encode_one
        self._indices: dict[_T, int] = {}

    def index(self, value: _T) -> int:
        if value not in self._indices:
            self._indices[value] = len(self.encoded)
            self.encoded.append(self._encode_one(value))
        return self._indices[value]


def _encode_validation(validation: CrossValidation, folds: int) -> Json:
    return {
        "formula": str(validation.formula),
        "fold_formulas": [*map(str, validation.fold_formulas)],
        "folds": folds,
        "had_given_rules": validation.had_given_rules,
    }


def decode(saved: Json, fetch: Fetch) -> Analysis:
    tables = [decode_table(table, fetch) for table in saved["tables"]]
    folds = [decode_folds(one, fetch) for one in saved["folds"]]
    setups = [decode_setup(setup, tables[setup["table"]], folds[setup["folds"]], fetch) for setup in saved["setups"]]
    curves = [_decode_curve(curve) for curve in saved["curves"]]
    parse = cache(parse_formula)  # Most steps repeat the trained formula.
    retrainings = [tuple(map(parse, checked_texts(run["formulas"]))) for run in saved["retrainings"]]
    validations = [_decode_validation(one, folds[one["folds"]], parse) for one in saved["validations"]]

    def state_of(one: Json) -> State:
        setup, formula, trained = setups[one["setup"]], maybe(parse, one["formula"]), maybe(parse, one["trained"])
        require(can_read(setup.table, formula, trained))
        require(formula is None or (formula.target, formula.among) == (setup.target_name, setup.require_target().among))
        return State(
            setup=setup,
            formula=formula,
            curve=maybe(curves.__getitem__, one["curve"]),
            trained=trained,
            trained_with=maybe(_decode_options, one.get("trained_with")),
            validation=maybe(validations.__getitem__, one["validation"]),
            decision=maybe(decision_from_json, one["decision"]),
            retrainings=maybe(retrainings.__getitem__, one["retrainings"]) or (),
            outlook=maybe(_decode_outlook, one.get("outlook")) or Outlook(),
        )

    entries = tuple(_decode_entry(entry, state_of(entry)) for entry in saved["history"])
    kept = tuple(Kept(checked(str, one["name"]), state_of(one)) for one in saved["kept"])
    require(all(one.state.formula for one in kept))
    states = [*(entry.state for entry in entries), *(one.state for one in kept)]
    # Many steps share these, so each combination is checked once.
    for setup, curve, retrained in {(one.setup, one.curve, one.retrainings) for one in states}:
        require(can_read(setup.table, *(curve.formulas if curve else ()), *retrained))
        require(all(len(step.fold_formulas) == len(setup.folds.folds) for step in (curve.steps if curve else ())))
    for setup, validation in {(one.setup, one.validation) for one in states if one.validation}:
        require(can_read(setup.table, validation.formula, *validation.fold_formulas))
        require_folds_fit(validation.folds, setup.table)
    require(all(0 <= entry.skips < max(place, 1) for place, entry in enumerate(entries)))
    require(0 <= checked(int, saved["position"]) < len(entries))
    report = maybe(_decode_report, saved["report"]) or ReportChoices()
    scoring = maybe(partial(decode_scoring, fetch=fetch), saved["scoring"])
    return Analysis(entries, saved["position"], _decode_options(saved["options"]), report, kept, scoring)


def _decode_outlook(saved: Json) -> Outlook:
    require_standard(saved)
    outlook = decoded(Outlook, saved)
    require((outlook.periods or 1) > 0 and all(EARLIEST <= one.time <= LATEST for one in outlook.values))
    return outlook


def _decode_options(saved: Json) -> Options:
    return decoded(Options, saved, "favours_recent")


def _decode_validation(saved: Json, folds: Folds, parse: Callable[[str], Formula]) -> CrossValidation:
    formulas = tuple(map(parse, checked_texts(saved["fold_formulas"])))
    require(len(formulas) == len(folds.folds) > 0)
    return CrossValidation(parse(saved["formula"]), formulas, folds, checked(bool, saved["had_given_rules"]))


def _decode_entry(saved: Json, state: State) -> Entry:
    effect = maybe(partial(decoded, Effect), saved["effect"])
    require(effect is None or effect.change is None or math.isfinite(effect.change.ratio))
    skips = checked(int, saved["skips"])
    return Entry(state, checked(str, saved["description"]), checked(str, saved["note"]), effect, skips)


def _encode_curve(curve: Curve) -> Json:
    """Each size has most of the rules of the size before, with other amounts.

    So each different rule is written and parsed once, and a size lists its rules by number.
    """
    numbers: dict[Rule, int] = {}

    def number_of(rule: Rule) -> int:
        return numbers.setdefault(replace(rule, amount=rule.scale.neutral, others=(), place=0), len(numbers))

    def encoded(formula: Formula) -> Json:
        return {
            "formula": str(replace(formula, rules=())),
            "rules": [*map(number_of, formula.rules)],
            "amounts": [rule.by_answer if rule.others else rule.amount for rule in formula.rules],
        }

    steps = [
        {
            **encoded(step.formula),
            **{name: getattr(step, name) for name in _PLAIN_FIELDS},
            "fold_formulas": [*map(encoded, step.fold_formulas)],
        }
        for step in curve.steps
    ]
    rules = [str(Formula("y", rule.scale.neutral, (rule,), scale=rule.scale)) for rule in numbers]
    return {"rules": rules, "steps": steps, "recommended": curve.recommended}


def _decode_curve(saved: Json) -> Curve:
    rules = [parse_formula(text).rules[0] for text in checked_texts(saved["rules"])]

    @cache  # Short decimals seldom change from one size to the next, so most sizes share most of their rules.
    def rule_at(number: int, amounts: tuple[float, ...]) -> Rule:
        return rules[number].with_amounts([*map(float, amounts)], 0)

    def formula_of(one: Json) -> Formula:
        formula = parse_formula(one["formula"])  # Only in version 1 does this text have rules.
        amounts = (tuple(amount) if formula.among else (amount,) for amount in one["amounts"])
        numbered = starmap(rule_at, zip(one["rules"], amounts, strict=True))
        return replace(formula, rules=(*formula.rules, *numbered))

    steps = tuple(
        Step(
            formula_of(step),
            fit_mse=float(step["fit_mse"]),
            fit_figure=maybe(float, step.get("fit_figure")),
            held_out_mse=maybe(float, step["held_out_mse"]),
            held_out_figure=maybe(float, step["held_out_figure"]),
            fold_formulas=tuple(map(formula_of, step["fold_formulas"])),
            written=tuple(checked(int, place) for place in step["written"]),
            scale_reason=checked(str, step["scale_reason"]),
        )
        for step in saved["steps"]
    )
    require(0 <= checked(int, saved["recommended"]) < len(steps))
    return Curve(steps, saved["recommended"])


def _decode_report(saved: Json) -> ReportChoices:
    require_standard(saved)
    exhibits = tuple(map(_decode_exhibit, checked(list, saved["exhibits"])))
    require(len(exhibits) <= MOST_EXHIBITS)
    title, conclusion = checked_texts([saved["title"], saved["conclusion"]])
    left_out = frozenset(map(ReportSection, checked(list, saved["left_out"])))
    gap = maybe(partial(decoded, GroupPair), saved.get("gap"))
    return ReportChoices(title, conclusion, left_out, gap, exhibits, checked(bool, saved.get("names_rows", False)))


def _decode_exhibit(saved: Json) -> Exhibit:
    title, *texts = checked_texts([saved[key] for key in ("title", "sentence", "caption", "formula")])
    return Exhibit(title, tuple(map(_decode_part, checked(list, saved["parts"]))), *texts)


def _decode_part(saved: Json) -> Drawing | Cells:
    if "png" in saved:
        drawing = decoded(Drawing, saved)
        require(drawing.png.startswith(_PNG_SIGNATURE))
        require(0 < drawing.width <= _LONGEST_SIDE and 0 < drawing.height <= _LONGEST_SIDE)
        return drawing
    cells = decoded(Cells, saved)
    require(all(len(row) == len(cells.headings) for row in cells.rows))
    return cells
