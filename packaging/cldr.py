"""Writes resources/cldr/calendars.json from the CLDR data in Babel, which is too large to ship for a few names.

pip install babel; python packaging/cldr.py
"""

import json
from pathlib import Path

from babel import Locale

OUTPUT = Path(__file__).parents[1] / "resources" / "cldr" / "calendars.json"

# Where two languages fit a column equally well, the earlier wins.
LANGUAGES = (
    "en de de_AT fr es es_PE it pt nl pl ru tr sv da nb fi cs sk hu ro el uk bg sr sr_Latn hr bs sl mk lt lv et "
    "is ca gl eu sq id ms fil sw af cy ga kk az uz be ka hy he ar"
)


def spellings(contexts, number):
    """Whole and short, alone and within a date. Names of several words are not looked for."""
    names = (widths[width][number] for widths in contexts.values() for width in ("wide", "abbreviated"))
    plain = {name.lower().removeprefix("de ").removeprefix("d’").removesuffix("-feira").rstrip(".") for name in names}
    return sorted(name for name in plain if name.isalpha())


def calendar(language):
    locale = Locale.parse(language)
    return {
        "months": [spellings(locale.months, month) for month in range(1, 13)],
        "weekdays": [name for day in range(7) for name in spellings(locale.days, day)],
    }


if __name__ == "__main__":
    lines = [f'"{language}": {json.dumps(calendar(language), ensure_ascii=False)}' for language in LANGUAGES.split()]
    OUTPUT.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
