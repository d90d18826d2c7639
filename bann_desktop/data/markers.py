"""What people and programs write in a cell to say that it has no value."""

from bann_desktop.model.names import fold

# A failed formula, in the languages that spreadsheets most often save. Blank in a column of any kind.
_ERRORS = frozenset(
    fold(text)
    for text in (
        "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! #NV #WERT! #BEZUG! #ZAHL! #VALEUR! "
        "#NOM? #NOMBRE! #N/D #¡DIV/0! #¡VALOR! #VALOR! #¡REF! #VALORE! #N/B #WAARDE! #DEEL/0! Err:502 Err:503"
    ).split()
)

# Blank among numbers and dates only: among categories, NA may be North America and None a kind of plan.
_MARKERS = frozenset(
    "na|n/a|n.a.|n.a|n\\a|#na|<na>|nan|-nan|nat|null|(null)|\\n|none|nil|missing|unknown|blank|(blank)|empty|(empty)|"
    "not available|not applicable|no data|tbd|tbc|n/d|n.d.|nd|n/k|k.a.|k. a.|s/o|n.v.t.|"
    "inf|-inf|+inf|infinity|-infinity|∞|-∞".split("|")
)
_FILLERS = "-–—−?.…_*:/ "


def is_error(text: str) -> bool:
    return text.lstrip()[:1] in ("#", "E") and fold(text) in _ERRORS


def is_marker(text: str) -> bool:
    """Whether the text is blank, or stands for a blank where a number or a date is expected."""
    key = fold(text)
    return key in _MARKERS or key in _ERRORS or not key.strip(_FILLERS)
