"""Growing a forecast part by part, as far as each improves the forecasts of earlier stretches, and refitting it."""

import math
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bann_desktop.model.bounds import PredictionBounds
from bann_desktop.model.conditions import ALWAYS, Condition, OneOf
from bann_desktop.model.dates import Part, PeriodLength
from bann_desktop.model.decimals import round_significant
from bann_desktop.model.folds import Folds
from bann_desktop.model.formula import Formula
from bann_desktop.model.knowledge import broken_limits
from bann_desktop.model.lookups import Lookup
from bann_desktop.model.rules import Rule, Shape
from bann_desktop.model.scale import ADD, PERCENT, Scale
from bann_desktop.model.series import SHUT, Layout, Series, shuts
from bann_desktop.model.slopes import DOWN, Slope
from bann_desktop.model.table import Column, Table
from bann_desktop.support.arrays import Floats, Ints
from bann_desktop.support.errors import CancelledError
from bann_desktop.training.blanks import typical_values
from bann_desktop.training.fitting.level_amounts import to_places
from bann_desktop.training.fitting.rows import Rows
from bann_desktop.training.forecast import inputs
from bann_desktop.training.forecast.regression import (
    BY_MONTH,
    BY_WEEKDAY,
    GROWTH,
    LEVEL,
    TREND,
    Backtest,
    Regression,
    Seasons,
    short_amount,
)
from bann_desktop.training.options import ScaleChoice
from bann_desktop.training.problem import Problem
from bann_desktop.training.race import choose_scale
from bann_desktop.training.trainer import Step

_MOST_ZEROS = 0.05  # With a larger share, logarithms say little.
# Amounts must bring the miss below this share, since growth and seasons mostly come in proportion. So must giving
# each place seasons of its own, since that makes a table of each line.
_CLEARLY = 0.95
_LEEWAY = 1.1  # An input with a clear effect may raise the miss by so much, whether or not its future is known.
_ALIKE = 0.25  # Places share one trend if a year of theirs differs by less than this share of a miss.
_MOST_INPUTS = 8


class _Recipe(NamedTuple):
    regression: Regression
    seasons: Seasons
    shapes: tuple[Shape, ...] = ()  # Of other inputs.
    held: tuple[Rule, ...] = ()  # Their amounts are taken as given.


class Forecaster:
    """The problem's table has the series' columns and the usable ones. `folds` are stretches of a series."""

    def __init__(self, problem: Problem, folds: Folds, bounds: PredictionBounds) -> None:
        assert folds.series is not None
        self._problem, self._folds, self._series, self._bounds = problem, folds, folds.series, bounds
        self._shut, open_rows = _shut_times(problem, folds.series, folds.learnt)
        self._layout = Layout.of(folds.series, problem.table, problem.target.values, open_rows)
        spans = [self._layout.span_of(fold.held_out) for fold in folds.folds]
        self._ends, self._stretch = [span.start for span in spans], max(span.stop - span.start for span in spans)
        self._others = problem.table.select(name for name in problem.usable if name not in self._series.columns)
        self._stand_ins = typical_values(self._others, problem.target, folds.learnt)
        self._tested: dict[_Recipe, Backtest] = {}

    def steps(self, day_of_month: Column | None, insisted: Collection[str]) -> Iterator[Step]:
        """`day_of_month` is in the table. `insisted` are inputs by the user's word."""
        with suppress(CancelledError):
            regression, reason = self._chosen_scale()
            for recipe in self._recipes(regression, day_of_month, insisted):
                yield self._step(recipe, self._formula(recipe), reason)

    def _recipes(self, regression: Regression, day: Column | None, insisted: Collection[str]) -> Iterator[_Recipe]:
        yield _Recipe(regression, Seasons(), held=self._shut)
        # Even a faint trend is there to be edited.
        yield (recipe := _Recipe(regression, Seasons(trend=True), held=self._shut))
        for part in (part for part in ("weekdays", "months") if getattr(self._fullest, part)):
            longer = recipe._replace(seasons=recipe.seasons._replace(**{part: True}))
            own = longer._replace(seasons=longer.seasons._replace(by_place=self._fullest.by_place))
            longer = own if self._test(own).miss < _CLEARLY * self._test(longer).miss else longer
            if self._test(longer).miss < self._test(recipe).miss:
                yield (recipe := longer)
        table, rows = self._problem.table, self._folds.learnt
        if day is not None and (found := [*inputs.holidays(self._layout, regression.scores, day, table)]):
            longer = recipe._replace(shapes=tuple(self._clear(recipe, found)[1]))
            if self._test(longer).miss < self._test(recipe).miss:
                yield (recipe := longer)
        usable = (one for one in self._others if one.name in insisted or not inputs.moves_in_step(one, self._layout))
        offers = [shapes for column in usable if (shapes := inputs.shapes_of(column.take(rows)))]
        offers = [shapes for shapes in offers if not self._follows_calendar(recipe, shapes[0])]
        for _ in range(min(len(offers), _MOST_INPUTS)):
            clear = [self._clear(recipe, shapes) for shapes in offers]
            best = int(np.argmax([gain for gain, _ in clear]))
            if not clear[best][1]:
                return
            is_insisted = offers.pop(best)[0].columns[0] in insisted
            longer = recipe._replace(shapes=(*recipe.shapes, *clear[best][1]))
            new, old = self._test(longer), self._test(recipe)
            is_safe = is_insisted or new.blind_miss <= _LEEWAY * old.blind_miss
            is_harmless = new.miss <= _LEEWAY * old.miss and is_safe
            if is_harmless and not broken_limits(self._formula(longer), self._problem.knowledge):
                yield (recipe := longer)

    @property
    def _fullest(self) -> Seasons:
        months = self._series.has_two_years and self._series.per is not PeriodLength.YEAR
        return Seasons(True, self._series.per is PeriodLength.DAY, months, len(self._layout.places) > 1)

    def _regression(self, scale: Scale) -> Regression:
        options, progress = self._problem.options, self._problem.progress
        return Regression(self._layout, scale, self._ends, self._stretch, options.favours_recent, progress)

    def _chosen_scale(self) -> tuple[Regression, str]:
        problem = self._problem
        if problem.options.scale_choice is not ScaleChoice.AUTO or PERCENT.refusal(problem.target):
            scale, reason = choose_scale(problem)
            return self._regression(scale), reason
        amounts, percentages = self._regression(ADD), self._regression(PERCENT)
        if self._shut:
            return percentages, f'Percentages were chosen, because "{problem.target.name}" is always 0 at some times.'
        if np.mean(self._layout.values[self._layout.known] == 0) > _MOST_ZEROS:
            return amounts, f'Amounts were chosen, because "{problem.target.name}" is often 0.'
        misses = [self._test(_Recipe(one, self._fullest)).miss for one in (amounts, percentages)]
        if not self._series.has_two_years and len(self._layout.places) == 1:
            misses[1] /= _CLEARLY**2  # Growth that compounds is too bold a guess from so little.
        chosen, name = (amounts, "Amounts") if misses[0] < _CLEARLY * misses[1] else (percentages, "Percentages")
        return chosen, f"{name} were chosen, after forecasting earlier stretches in amounts and in percentages."

    def _activities(self, shapes: Sequence[Shape]) -> Floats:
        """[period, place, shape]"""
        layout, activities = self._layout, np.zeros((*self._layout.rows.shape, len(shapes)))
        for place, shape in enumerate(shapes):
            activity = shape.with_stand_ins(self._stand_ins).activity(self._problem.table)
            activities[..., place] = activity[layout.rows] * layout.known
        return activities

    def _clear(self, recipe: _Recipe, shapes: Sequence[Shape]) -> tuple[float, list[Shape]]:
        columns = np.dstack([self._activities([*recipe.shapes, *shapes]), recipe.regression.scores])
        products, freedom = recipe.regression.partial_products(columns, recipe.seasons, len(columns))
        return inputs.clear_shapes(products, freedom, len(recipe.shapes), shapes)

    def _follows_calendar(self, recipe: _Recipe, shape: Shape) -> bool:
        """As a count of the periods does, or the weekday's name."""
        columns = self._activities([shape])
        left, whole = (
            recipe.regression.partial_products(columns, seasons, len(columns))[0].item()
            for seasons in (recipe.seasons, Seasons())
        )
        return bool(left < 0.01 * whole)

    def _test(self, recipe: _Recipe) -> Backtest:
        if recipe not in self._tested:
            offsets = self._activities([rule.shape for rule in recipe.held]) @ [rule.effect for rule in recipe.held]
            self._tested[recipe] = recipe.regression.backtest(recipe.seasons, self._activities(recipe.shapes), offsets)
        return self._tested[recipe]

    def _formula(self, recipe: _Recipe, end: int | None = None) -> Formula:
        """From the first `end` periods, or from all. Its start is the level at their end, in a typical month."""
        layout, series, scale, tested = self._layout, self._series, recipe.regression.scale, self._test(recipe)
        end = end or len(layout.steps)
        seen = layout.known[:end].any(axis=0)
        terms, levels = tested.fits[end].terms[seen], tuple(np.array(layout.places, dtype=object)[seen])
        # Amounts have the digits that a small part of a miss needs.
        places = int(np.clip(-math.floor(math.log10(tested.noise / 3 or 1e-6)), -99 if scale.is_linear else 2, 6))

        def rule(effects: Floats, condition: Condition = ALWAYS, slope: Slope | None = None, finer: int = 0) -> Rule:
            if slope and np.ptp(effects) < (_ALIKE if slope.rises else 1) * tested.noise:
                effects = effects.mean(keepdims=True)
            amounts = [to_places(scale.amount(effect), places + finer, scale) for effect in effects.tolist()]
            if series.place is None or (len(set(amounts)) == 1 and (slope or condition.parts)):
                return Rule(condition, amounts[0], slope=slope, scale=scale)
            lookup = Lookup(series.place, levels, tuple(amounts), scale)
            return Rule(condition, scale.neutral, slope=slope, scale=scale, lookup=lookup)

        calendar, level = [], terms[:, LEVEL].copy()
        for part, columns in ((Part.MONTH, BY_MONTH), (Part.WEEKDAY, BY_WEEKDAY)):
            if len(codes := recipe.regression.seen(columns)):
                effects = terms[:, columns][:, codes]
                if not recipe.seasons.by_place:
                    effects = np.broadcast_to(effects.mean(axis=0), effects.shape)
                typical = scale.score(scale.prediction(effects).mean(axis=1))
                level += typical
                for code, own in zip(codes.tolist(), effects.T, strict=True):
                    names = part.levels[code : code + _levels_in_a_period(series, part)]
                    calendar.append(rule(own - typical, OneOf(series.date, names, part=part)))
        start = scale.amount(float(scale.score(scale.prediction(level).mean())))
        start = round(start, places) + 0.0 if scale.is_linear else round_significant(start, places + 1)
        finer = 1 if not scale.is_linear and places == 2 else 0
        rules = [rule(level - scale.effect(start), finer=finer)] if len(levels) > 1 else []
        if recipe.seasons.trend:
            now = replace(series, last=float(series.times(layout.steps[end - 1 : end])[0]))
            rules.append(rule(terms[:, GROWTH], slope=now.slope(), finer=finer))
            calendar.insert(0, rule(-terms[:, TREND], slope=now.slope(DOWN), finer=finer))
        rules += (one for one in calendar if set(one.amounts) != {scale.neutral})
        for shape, effect in zip(recipe.shapes, tested.fits[end].effects, strict=True):
            rules.append(Rule.of(shape, short_amount(effect, scale), scale))
        formula = Formula(self._problem.target.name, start, (*rules, *recipe.held), scale=scale, bounds=self._bounds)
        return formula.with_stand_ins(self._stand_ins).without_idle_stand_ins()

    def _step(self, recipe: _Recipe, formula: Formula, reason: str = "") -> Step:
        """Both figures are of the stretches that are tested, since the formula is not meant for older rows."""
        table, target, folds = self._problem.table, self._problem.target, self._folds
        formulas = tuple(self._formula(recipe, end) for end in self._ends)
        own = Rows(table, target, folds.held_out).misses(formula)
        held_out = [Rows(table, target, fold.held_out) for fold in folds.folds]
        misses = [rows.misses(one) for rows, one in zip(held_out, formulas, strict=True)]
        sizes = [rows.count for rows in held_out]
        mse, figure = np.average([(one.mse, one.figure) for one in misses], axis=0, weights=sizes).tolist()
        written = tuple(place for place, rule in enumerate(formula.rules) if rule.locked)
        return Step(formula, own.mse, own.figure, mse, figure, formulas, written, reason)

    def refitted(self, formula: Formula) -> Step:
        """The free rules with the amounts that the method gives them, and the trend from the series' last period."""
        series, scale = self._series, formula.scale
        self._stand_ins = dict(formula.stand_ins)
        roles = calendar_roles(formula, series)
        parts = {test.part for test in roles if isinstance(test, OneOf)}
        by_place = any(rule.lookup for test, rule in roles.items() if isinstance(test, OneOf))
        seasons = Seasons(GROWTH in roles or TREND in roles, Part.WEEKDAY in parts, Part.MONTH in parts, by_place)
        others = [rule for rule in formula.active_rules if rule not in roles.values()]
        varies = np.ptp(self._activities([rule.shape for rule in others])[self._layout.known], axis=0) > 0
        free = [rule for rule, flag in zip(others, varies, strict=True) if flag and rule.is_free and not rule.lookup]
        held = tuple(rule for rule in others if rule not in free)
        recipe = _Recipe(self._regression(scale), seasons, tuple(rule.shape for rule in free), held)
        fresh = self._formula(recipe)
        fitted = {rule: rule.with_amount(scale.neutral) for rule in roles.values() if rule.is_free}
        fitted |= {roles[role]: new for role, new in calendar_roles(fresh, series).items() if roles.get(role) in fitted}
        fitted |= zip(free, fresh.rules[len(fresh.rules) - len(others) :], strict=False)
        rules = tuple(replace(fitted[rule], name=rule.name) if rule in fitted else rule for rule in formula.rules)
        refitted = replace(formula, start=fresh.start, rules=rules)
        return self._step(recipe, at_level_of(fresh, refitted, self._problem.table, self._layout))


def _shut_times(problem: Problem, series: Series, rows: Ints) -> tuple[tuple[Rule, ...], Ints]:
    """Rules for the weekdays and months that are always 0, as when a shop is shut, and the rows of all other times."""
    values, dates = problem.target.values[rows], problem.table[series.date].take(rows)
    rules, is_open = [], ~dates.blank
    if problem.options.scale_choice is ScaleChoice.ADD or values.min() < 0 or series.per is PeriodLength.YEAR:
        return (), rows
    recurs = {Part.WEEKDAY: series.per is PeriodLength.DAY, Part.MONTH: series.has_two_years}
    for part in (part for part in recurs if recurs[part]):
        codes = dates.part(part).codes
        if len(shut := np.setdiff1d(codes[is_open], codes[values > 0])):
            test = OneOf(series.date, tuple(part.levels[code] for code in shut), part=part)
            rules.append(Rule(test, SHUT, scale=PERCENT))
            is_open &= ~np.isin(codes, shut)
    has_enough = 2 * is_open.sum() >= len(rows) and np.mean(values[is_open] == 0) <= _MOST_ZEROS
    return (tuple(rules), rows[is_open]) if rules and has_enough else ((), rows)


def _levels_in_a_period(series: Series, part: Part | None) -> int:
    """A quarter's rule names its three months."""
    return max(series.per.months, 1) if part is Part.MONTH else 1


def calendar_roles(formula: Formula, series: Series) -> dict[Hashable, Rule]:
    """The first rule to give the places' levels, the trend each way, and each month and weekday."""
    roles: dict[Hashable, Rule] = {}
    for rule in formula.active_rules:
        slope, test = rule.slope, rule.condition
        if (rule.lookup and rule.lookup.column != series.place) or shuts(rule):
            continue
        if not test.parts and (slope is None or (slope.column == series.date and slope.cuts and not slope.is_closed)):
            roles.setdefault(LEVEL if slope is None else GROWTH if slope.rises else TREND, rule)
        elif slope is None and isinstance(test, OneOf) and test.column == series.date and not test.negated:
            is_one_period = len(test.levels) == _levels_in_a_period(series, test.part)
            if is_one_period and test.part is not Part.HOUR:
                roles.setdefault(test, rule)
    return roles


def at_level_of(old: Formula, new: Formula, table: Table, layout: Layout) -> Formula:
    """`new`, with its start moved so that it is on average where `old` is over the latest year."""
    recent = layout.rows[layout.steps > -layout.series.rhythm.year]
    rows = table.take(recent[recent >= 0])
    shift = float(np.mean(old.score(rows) - new.score(rows)))
    if abs(shift) <= 1e-9 * (1 + abs(new.scale.effect(new.start))):
        return new
    return replace(new, start=round_significant(new.scale.amount(new.scale.effect(new.start) + shift), 4))
