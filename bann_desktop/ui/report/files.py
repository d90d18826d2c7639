"""Making a report: `compose` is the slow part and may run in the background; `save_report` draws, and may not."""

import base64
from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage

from bann_desktop.model.language.numbers import NumberStyle
from bann_desktop.project.analysis import Analysis
from bann_desktop.support.errors import UserError
from bann_desktop.support.files import replacing
from bann_desktop.ui.numbers import local_style
from bann_desktop.ui.report.blocks import Report
from bann_desktop.ui.report.findings import Findings
from bann_desktop.ui.report.markup import html_of
from bann_desktop.ui.report.pdf import pdf_of
from bann_desktop.ui.report.record import record
from bann_desktop.ui.shell.app import application


def write_report(analysis: Analysis, path: Path) -> None:
    """For the command line, which may have no display."""
    analysis.state.setup.protect_source(path)
    application(headless=True)
    save_report(compose(analysis, local_style()), path)


def compose(analysis: Analysis, style: NumberStyle) -> Report:
    findings = Findings(analysis.state, style)
    blocks = [*findings.first_page(), *findings.what_matters(), *findings.weaknesses(), *record(analysis, style)]
    return Report(findings.question, blocks)


def save_report(report: Report, path: Path) -> None:
    match path.suffix.lower():
        case ".pdf":
            content = pdf_of(report)
        case ".html":
            content = html_of(report, _data_address, for_browser=True).encode("utf-8")
        case _:
            raise UserError("A report is saved as .pdf or .html. End its name with one of those.")
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def _data_address(image: QImage) -> str:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return "data:image/png;base64," + base64.b64encode(buffer.data().data()).decode("ascii")
