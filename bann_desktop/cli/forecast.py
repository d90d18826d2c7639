"""`bann forecast`: the window's Forecast, and then Save."""

from argparse import Namespace
from dataclasses import replace

from bann_desktop.cli.console import progress_bar, say, say_table, write
from bann_desktop.cli.table_commands import read_file, with_question
from bann_desktop.data.loaded import Summary
from bann_desktop.data.reshaping import calendar_columns
from bann_desktop.export.rows import STANDARD_MARKS, check_table_fits
from bann_desktop.model.dates import PeriodLength
from bann_desktop.model.number_style import PLAIN
from bann_desktop.model.spelling import column_called
from bann_desktop.model.table import Kind, match_name
from bann_desktop.project import series
from bann_desktop.project.analysis import Analysis
from bann_desktop.project.forecast import Forecast, as_cells
from bann_desktop.project.run import forecasting
from bann_desktop.project.setup import Setup
from bann_desktop.project.shaping.reshaping import with_columns_turned, with_summary
from bann_desktop.project.state import State
from bann_desktop.project.storage.archive import require_project_name, save_project, what_it_holds
from bann_desktop.project.workbooks import write_forecast
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import check_destination
from bann_desktop.training.options import Options, ScaleChoice, Style

_MOST_PLACES_SAID = 10


def run(arguments: Namespace) -> None:
    output, project = arguments.output, arguments.save
    check_table_fits(output, 0, 0)
    if arguments.weight or arguments.exposure:
        raise UserError("A forecast cannot have a weight or an exposure.")
    if arguments.average and not arguments.per:
        raise UserError("--average applies only with --per, which says what period to average by.")
    if project is not None:
        require_project_name(project)
    for path in filter(None, (output, project)):
        check_destination(path, arguments.file)
    favours_recent = not arguments.count_rows_alike
    options = Options(style=Style.PLAIN, scale=ScaleChoice(arguments.scale), favours_recent=favours_recent)
    analysis = Analysis.of(read_file(arguments), options)
    setup = _as_series(analysis.state.setup, arguments)
    assert setup.folds.series is not None
    setup.folds.series.require_ahead(arguments.periods)
    analysis = analysis.then(State(setup), f"Chose to forecast {setup.target_name}")
    with progress_bar("Training") as progress:
        forecast = Forecast.of(forecasting(analysis.state, options, progress))
    assert forecast is not None
    forecast = replace(forecast, state=forecast.with_periods(arguments.periods), periods=arguments.periods)
    rules = PLAIN.count(len(forecast.formula.rules), "rule")
    analysis = analysis.then(forecast.state, f"Trained a forecast of {rules}")
    write_forecast(analysis, output, STANDARD_MARKS, for_a_program=True)
    if project is not None:
        save_project(analysis.measured(), project)
    style = forecast.state.setup.style(PLAIN)
    write(str(forecast.formula))
    cells = as_cells(forecast.by_period(briefly=True), style)
    say_table([cells.headings, *cells.rows], numeric=cells.numeric)
    say("", forecast.outlook_words(None, style))
    say(forecast.formula_words(None, style), forecast.record_words(None, style))
    if 1 < len(forecast.places) <= _MOST_PLACES_SAID:
        say(*(forecast.formula_words(place, style) for place in range(len(forecast.places))))
    say(*setup.loaded.notices, *forecast.remarks(style), "", f'Saved "{output}".')
    if project is not None:
        say(f'Saved "{project}". {what_it_holds(analysis)}')


def _as_series(setup: Setup, arguments: Namespace) -> Setup:
    if match_name(arguments.target, setup.table.names) is None and series.has_period_columns(setup):
        setup = with_columns_turned(setup)
        arguments.target = setup.target_name
    date, place = (wanted and column_called(wanted, setup.table.names) for wanted in (arguments.date, arguments.by))
    setup = with_question(setup.with_sure_orders(), arguments)
    if place and (place in (date, setup.target_name) or setup.table[place].kind is Kind.DATE):
        raise UserError(f'"{place}" cannot be both the places and the dates, or the column to forecast.')
    found = series.series_in(setup, date, place)
    if arguments.per and not (found and (found.per, found.place) == (arguments.per, place)):
        # A year or a month stands for the date that the two make.
        dates = [date] if date and date not in calendar_columns(setup.table) else series.date_columns(setup.table)
        if not dates:
            raise UserError(f"This table has no column of dates, so its rows cannot be gathered by {arguments.per}.")
        summary = Summary(dates[0], PeriodLength(arguments.per), place, arguments.average)
        setup = with_summary(setup.with_slips_kept(), summary)
        setup = setup.with_roles({column_called(name, setup.table.names): True for name in arguments.use})
    return series.for_forecasting(setup, date if date in setup.table else None, place)
