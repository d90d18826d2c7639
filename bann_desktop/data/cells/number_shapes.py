"""Numbers as people write them: grouped, bracketed, in percent, in millions, with a currency, a unit or a mark.

The patterns match shapes, in which every digit is a 9.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from bann_desktop.data.cells.shapes import digit_span, unguarded
from bann_desktop.data.texts import Tag
from bann_desktop.model.column_format import Side

OTHER_MARK = {".": ",", ",": "."}

# Powers of ten. The first two are also metres and kelvins.
SCALES = {"m": 6, "K": 3, "k": 3, "M": 6, "B": 9, "T": 12} | {
    word: power
    for power, words in {
        3: "thousand Tsd",
        6: "mn Mn MM mln Mio million Million",
        9: "bn Bn BN bln Mrd billion Billion",
        12: "tn Tn trillion Trillion",
    }.items()
    for word in words.split()
}

_CURRENCY = (
    r"(?:US|AU|NZ|HK|CA|MX|[ACRS])?\$|[¢-¥฿\u20a0-\u20c0￠￡￥￦]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|"
    r"HUF|INR|BRL|MXN|ZAR|RUB|TRY|SGD|HKD|AED|[Kk]r\.?|Fr\.|Rs\.?|zł|Kč|Ft|руб\.?|元|円"
)
_UNIT = (
    r"[kmµ]?g|lbs?|oz|[kcm]m[²2]?|m[²³]|ft²?|sq\.? ?ft|sqm|ms|ha|mi|miles|ml|km/h|mph|kWh?|°[CF]?|min|hrs?|"
    r"hours?|days?|weeks?|months?|years?|yrs?|(?<=\s)(?:m[23]|[hlLst])"
)
# What a currency sign can become in the wrong encoding: a letter of any alphabet, or a stand-in.
_UNKNOWN_SIGN = r"[ÂÃ]?[^\x00-\x7f\s−–‐‑]|[?\\]"
_SIDE = r"CR|DR|DB|Cr|Dr"
# Official tables mark a figure as provisional, estimated or revised, or point to a footnote.
_FLAG = (
    r"(?<=\s)(?:[bcdefnpruz]{1,3}|[EFPR])|(?:(?<=[.,]9)|(?<=[.,]99))[epr]|[*†‡¹²³ʰ-ʸᴬ-ᵛ]{1,3}|"
    r"\([A-Za-z]{1,2}\)|\[[^\]]{1,10}\]"
)
_SIGN = r"[-+−–‐‑]"
_GROUPING = r"[ \u00a0\u202f\u2009'’]"
_NUMBER = re.compile(
    rf"(?P<before>(?:{_SIGN}|[(%]|{_CURRENCY}|\s++|(?P<leading>{_UNKNOWN_SIGN})){{0,6}}?)"
    rf"(?P<body>9(?:[9.,]|{_GROUPING}(?=9))*|[.,]9+)(?:[eE](?P<lower>{_SIGN})?(?P<exponent>9{{1,3}}))?"
    rf"(?:(?P<space>\s)?(?P<scale>{'|'.join(SCALES)})\.?(?![A-Za-z²³]))?"
    rf"(?P<after>(?:{_SIGN}|[)%]|{_CURRENCY}|{_UNIT}|\s)*)"
    rf"(?:(?P<side>{_SIDE})\.?|(?P<flag>{_FLAG})|(?P<trailing>[^\W\x00-\x7f]|\ufffd))?"
)
_NO_CENTS = re.compile(r"(?<=9)[.,][-–]+(?=\D*$)")  # A price written 12,-
_BODIES = {
    mark: re.compile(
        rf"(?:9*|9{{1,3}}(?P<group>[{other}]|{_GROUPING})999(?:(?:(?P=group)|\s)999)*|99?(?:,99)+,999)"
        rf"(?:[{mark}](?P<fraction>9*))?"
    )
    for mark, other in OTHER_MARK.items()
}


@dataclass(frozen=True)
class NumberShape:
    digits: int  # How many, without the exponent's.
    decimals: dict[str, int]  # For each decimal mark that makes sense of the shape, the digits after it.
    mark: str  # The last dot or comma, if there is one.
    exponent: range
    exponent_sign: int
    negative: bool
    unit: str
    unit_is_unknown: bool  # It counts as a currency only if every number of the column has it.
    scale: str  # A key of `SCALES`, or empty.
    scale_is_apart: bool  # After a space.
    side: Side | None
    is_flagged: bool
    bare: bool  # Digits and nothing else, typed as text.

    @property
    def is_ambiguous(self) -> bool:
        """`9,999` and `99.999` are different numbers under the two marks."""
        return len(set(self.decimals.values())) > 1


@lru_cache(maxsize=4096)
def number_shape(shape: str) -> NumberShape | None:
    native = shape.startswith(Tag.NUMBER)
    shape = _NO_CENTS.sub("", unguarded(shape.removeprefix(Tag.NUMBER)))
    if not (match := _NUMBER.fullmatch(shape)):
        return None
    body, around = match["body"], " ".join([match["before"], match["after"], match["trailing"] or ""])
    signs, brackets = re.findall(_SIGN, around), re.sub(r"[^()]", "", around)
    units = re.sub(rf"{_SIGN}|[()]", " ", around).replace("sq ft", "sqft").split()
    is_open_ended = "+" in match["after"] and not re.search(r"[.,]99$", body)  # 5+ is a group, but 12.50+ an amount.
    if len(signs) > 1 or len(units) > 1 or brackets not in ("", "()") or is_open_ended:
        return None
    unit, unknown = "".join(units), match["leading"] or match["trailing"]
    if unknown and (unit != unknown or not _could_be_currency(unknown[-1])):
        return None
    decimals = {mark: len(found["fraction"] or "") for mark in ".," if (found := _BODIES[mark].fullmatch(body))}
    if not decimals:
        return None
    if native:  # A workbook's own number reads the same under either mark.
        decimals = dict.fromkeys(".,", max(decimals.values()))
    elif match["exponent"] and len(set(decimals.values())) > 1:  # Nobody groups thousands before an exponent.
        decimals = {body.strip("9"): max(decimals.values())}
    return NumberShape(
        digits=body.count("9"),
        decimals=decimals,
        mark="" if native else re.sub("[^.,]", "", body)[-1:],
        exponent=digit_span(match, "exponent"),
        exponent_sign=1 if match["lower"] in (None, "+") else -1,
        negative=bool(brackets) or signs not in ([], ["+"]),
        unit=unit,
        unit_is_unknown=bool(unknown),
        scale=match["scale"] or "",
        scale_is_apart=bool(match["space"]),
        side=None if not match["side"] else Side.CREDIT if match["side"].upper() == "CR" else Side.DEBIT,
        is_flagged=bool(match["flag"]),
        bare=not native and not shape.strip("9"),
    )


def _could_be_currency(sign: str) -> bool:
    """Signs such as ≤, ± and № say something else about the number."""
    return unicodedata.category(sign) not in ("Sm", "No", "Nd") and sign not in "№§"


def is_measure(unit: str) -> bool:
    """Whether a unit is neither money nor percent."""
    return unit in ("m", "K") or bool(re.fullmatch(rf" ?(?:{_UNIT}|sqft)", f" {unit}"))
