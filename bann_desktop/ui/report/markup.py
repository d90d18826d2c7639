"""A report as HTML, kept to what both a browser and Qt's own typesetter understand."""

from collections.abc import Callable
from html import escape
from typing import Any

from PySide6.QtGui import QImage

from bann_desktop.explain.figures.dependence import Dependence
from bann_desktop.explain.figures.group_misses import GroupMisses
from bann_desktop.explain.figures.misses import Agreement
from bann_desktop.explain.figures.ranking import Ranking
from bann_desktop.explain.figures.swarm import Swarm
from bann_desktop.ui.charts.beeswarm import BeeswarmChart
from bann_desktop.ui.charts.dependence import DependenceChart
from bann_desktop.ui.charts.figure_chart import FigureChart
from bann_desktop.ui.charts.importance import ImportanceChart
from bann_desktop.ui.charts.misses import AgreementChart, GroupMissesChart
from bann_desktop.ui.report.blocks import Block, Heading, Listing, Paragraph, Picture, Report
from bann_desktop.ui.theme import LIGHT, Colors

WIDTH = 680  # In CSS pixels: an A4 or a Letter page, less its margins.
Embed = Callable[[QImage], str]  # Keeps a picture with the page, and gives its address.

_CHARTS: dict[type, Callable[[Colors], FigureChart[Any]]] = {
    Ranking: ImportanceChart,
    Swarm: BeeswarmChart,
    Dependence: DependenceChart,
    Agreement: AgreementChart,
    GroupMisses: GroupMissesChart,
}
_STYLE = f"""
body {{ color: {LIGHT.text}; font-size: 12px; }}
.h1 {{ font-size: 24px; font-weight: bold; margin: 0; }}
.h2 {{ font-size: 16px; font-weight: bold; color: {LIGHT.accent}; margin: 14px 0 4px 0; }}
.h3 {{ font-size: 12px; font-weight: bold; margin: 10px 0 0 0; }}
p {{ margin: 4px 0; }}
p.lead {{ font-size: 15px; margin: 8px 0; }}
p.small {{ font-size: 10px; color: {LIGHT.muted}; margin: 2px 0; }}
table {{ margin: 6px 0; }}
th {{ font-size: 11px; color: {LIGHT.muted}; font-weight: normal; border-bottom: 1px solid {LIGHT.neutral}; }}
td {{ font-size: 11px; border-bottom: 1px solid {LIGHT.line}; }}
.number {{ white-space: nowrap; }}
th, td {{ padding: 2px 5px; vertical-align: top; }}
"""
_BROWSER_STYLE = f"""
body {{ font-family: system-ui, sans-serif; line-height: 1.45; background: white; overflow-wrap: anywhere;
  max-width: {WIDTH}px; margin: 28px auto; padding: 0 12px; }}
img {{ max-width: 100%; height: auto; }}
tr, .figure {{ break-inside: avoid; }}
@media screen and (min-width: 950px) {{ body {{ zoom: 1.25; }} }}
"""


def html_of(report: Report, embed: Embed, *, for_browser: bool) -> str:
    body = "\n".join(_block(block, embed, for_browser) for block in report.blocks)
    style = _STYLE + (_BROWSER_STYLE if for_browser else "")
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(report.title)}</title><style>{style}</style></head>\n<body>\n{body}\n</body></html>\n"
    )


def _block(block: Block, embed: Embed, for_browser: bool) -> str:
    match block:
        case Heading(text, level, starts_page):
            tag = f"h{level}" if for_browser else "p"  # Qt gives real headings a size that no style can change.
            page = ' style="page-break-before: always"' if starts_page else ""
            return f'<{tag} class="h{level}"{page}>{_text(text)}</{tag}>'
        case Paragraph(text, look):
            return f'<p class="{look}">{_text(text)}</p>'
        case Listing():
            return _listing(block)
        case Picture(figure, height):
            title, image = _drawn(block)
            parts = (
                _block(Heading(title, 3), embed, for_browser),
                f"<p>{_text(figure.sentence)}</p>",
                f'<p><img src="{embed(image)}" width="{WIDTH}" height="{height}" alt="{escape(title)}"></p>',
                f'<p class="small">{_text(figure.caption)}</p>',
            )
            return f'<div class="figure">{"".join(parts)}</div>'


def _listing(listing: Listing) -> str:
    def cell(tag: str, index: int, text: str, strong: bool = False) -> str:
        look = 'align="right" class="number"' if index in listing.numeric else 'align="left"'
        return f"<{tag} {look}>{f'<b>{_text(text)}</b>' if strong else _text(text)}</{tag}>"

    head = "".join(cell("th", index, text) for index, text in enumerate(listing.headings))
    rows = "\n".join(
        f"<tr>{''.join(cell('td', index, text, number == listing.strong_row) for index, text in enumerate(row))}</tr>"
        for number, row in enumerate(listing.rows)
    )
    return f'<table width="100%" cellspacing="0"><thead><tr>{head}</tr></thead>\n{rows}</table>'


def _drawn(picture: Picture) -> tuple[str, QImage]:
    chart = _CHARTS[type(picture.figure)](LIGHT)
    chart.show_figure(picture.figure)
    chart.view.setFixedSize(WIDTH, picture.height)
    chart.grab()  # Lays it out without showing it.
    drawn = chart.title.text(), chart.image(titled=False)
    chart.deleteLater()
    return drawn


def _text(text: str) -> str:
    return escape(text).replace("\n", "<br>")
