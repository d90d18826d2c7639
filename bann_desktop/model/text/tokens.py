"""Cutting a formula's text into tokens, each with its line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from bann_desktop.model.printing import PLAIN_WORD
from bann_desktop.support.errors import UserError

_TOKEN = re.compile(
    rf"""
      (?P<space>   [\s\ufeff]+ | \#[^\r\n]* )
    | (?P<name>    \[ (?: [^\]] | \]\] )*+ \] )
    | (?P<text>    " (?: [^"] | "" )*+ " | “ [^”]* ” )
    | (?P<date>    [0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}} (?: [ T][0-9]{{2}}:[0-9]{{2}} (?: :[0-9]{{2}} )? )? )
    | (?P<number>  (?: [0-9]+ \.? [0-9]* | \.[0-9]+ ) (?: [eE][-+]?[0-9]+ )? )
    | (?P<word>    {PLAIN_WORD} )
    | (?P<symbol>  <= | >= | [-+*/%=<>(),;−×·÷≤≥] )
    """,
    re.VERBOSE,
)
_LINE_BREAK = re.compile(r"\r\n?|\n")
# What a word processor makes of a formula.
_TYPOGRAPHY = {"−": "-", "×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">="}
_OPENS = {"[": "name", '"': "text", "“": "text"}
_UNCLOSED = {"name": "A column's name has no closing ].", "text": "A category has no closing quotation mark."}
_RULE_LINE = re.compile(r"[\r\n][ \t]*[-+−*×][ \t]*[0-9.]+%?[ \t]+(?:if|per)\b")


class FormulaTextError(UserError):
    """A mistake in a formula's text, on a line counted from 1."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"Line {line}: {problem}")
        self.line, self.problem = line, problem


class Token(NamedTuple):
    kind: str  # A group of _TOKEN, or "end".
    text: str  # Without brackets or quotation marks.
    line: int

    @property
    def is_name(self) -> bool:
        """Whether it could name a column, bare or in square brackets."""
        return self.kind in ("word", "name")


def tokenize(text: str) -> Iterator[Token]:
    position, line, last_line = 0, 1, 1
    while position < len(text):
        found = _TOKEN.match(text, position)
        if found is None:
            character = text[position]
            if character in _OPENS:
                raise FormulaTextError(line, _UNCLOSED[_OPENS[character]])
            raise FormulaTextError(line, f"{character!r} does not belong in a formula.")
        kind, source = str(found.lastgroup), found.group()
        if kind != "space":
            last_line = line
            yield Token(kind, _content(kind, source), line)
        line += len(_LINE_BREAK.findall(source))
        position = found.end()
    yield Token("end", "", last_line)


def root_cause(text: str, error: FormulaTextError) -> FormulaTextError:
    """A mark left open swallows the rules below it, and the text stops making sense only later. Blame the mark."""
    with suppress(FormulaTextError):
        for token in tokenize(text):
            if token.line <= error.line and _RULE_LINE.search(token.text):
                return FormulaTextError(token.line, _UNCLOSED[token.kind])
    return error


def _content(kind: str, source: str) -> str:
    if kind in ("name", "text"):
        return source[1:-1].replace(source[-1] * 2, source[-1])
    return _TYPOGRAPHY.get(source, source)
