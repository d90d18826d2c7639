"""What an edit did, in words."""

from collections import Counter
from dataclasses import replace

from bann_desktop.model.formula import Formula
from bann_desktop.model.language.numbers import PLAIN, NumberStyle
from bann_desktop.model.language.words import amount_words, rule_words, shape_words, start_words
from bann_desktop.model.lines import Rule


def describe_change(old: Formula, new: Formula, style: NumberStyle = PLAIN) -> str:
    was, now = Counter(old.rules), Counter(new.rules)  # A formula may have the same rule twice.
    gone, come = list((was - now).elements()), list((now - was).elements())
    if len(come) == 1 and not gone:
        return f"Added {rule_words(come[0], style)}"
    if len(gone) == 1 and not come:
        return f"Deleted {rule_words(gone[0], style)}"
    changed = [(before, after) for before, after in zip(old.rules, new.rules, strict=False) if before != after]
    if len(old.rules) == len(new.rules) and len(changed) == 1:
        return _describe_rule_change(*changed[0], style)
    if old.rules == new.rules:
        return f"Changed the start from {start_words(old, style)} to {start_words(new, style)}"
    if not gone and not come:
        return "Put the rules in another order"
    return f"Rewrote the formula: {style.count(len(gone), 'rule')} out, {style.count(len(come), 'rule')} in"


def _describe_rule_change(old: Rule, new: Rule, style: NumberStyle) -> str:
    words = shape_words(old.shape, style)
    if replace(old, amount=new.amount) == new:
        before, after = (amount_words(rule.scale, rule.amount, style) for rule in (old, new))
        return f"Changed the amount of “{words}” from {before} to {after}"
    if replace(old, locked=new.locked) == new:
        return f"{'Locked' if new.locked else 'Unlocked'} “{words}”"
    if replace(old, enabled=new.enabled) == new:
        return f"Switched {'on' if new.enabled else 'off'} “{words}”"
    if replace(old, name=new.name) == new:
        return f"Named “{words}” as “{new.name}”" if new.name else f"Removed the name of “{words}”"
    if replace(old, condition=new.condition, slope=new.slope) == new:
        return f"Changed “{words}” to “{shape_words(new.shape, style)}”"
    return f"Replaced “{rule_words(old, style)}” with “{rule_words(new, style)}”"


def change_words(before: float, after: float, style: NumberStyle) -> str:
    """How an error changed: `2.1% worse`."""
    if before == after:
        return "no change"
    if not before:
        return "worse"
    percent = round(100 * abs(after / before - 1), 1)
    return f"{style.rounded(percent)}% {'worse' if after > before else 'better'}" if percent else "about the same"
