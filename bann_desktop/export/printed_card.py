"""The card on paper, where it cannot be edited and nobody is at hand to explain it."""

from bann_desktop.explain.card.bands import Card
from bann_desktop.model.scale import ADD, ODDS, PERCENT

_COMBINING = {
    ADD: "add up their effects.",
    PERCENT: "multiply by their percentages, one after another.",
    ODDS: "add up their points. The total gives the chance.",
}


def how_to_read(card: Card) -> str:
    sentences = [f"Take the start, find the band that fits in each block, and {_COMBINING[card.formula.scale]}"]
    sentences += [f"Under “{block.title}”, take every line that fits." for block in card.blocks if not block.subject]
    return " ".join([*sentences, "Whatever is not listed, such as a blank, has no effect."])
