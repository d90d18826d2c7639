"""What a rule must earn for each thing that makes it harder to read. Prices are in coins."""

P = {
    "ridge": 2.5,
    "pow": 2,
    "share": 0.0017,
    "second": 9,
    "slope": 1.0,
    "between": 2.0,
    "level": 2.0,
    "neighbour": 0.5,
    "digit": 0.35,
    "double": 2,
    "k0": 10,
    "fresh": 4,
    "sketch": ((2, 0), (2, 1), (3, 0)),
    "overlap": 6,
    "vif": 20,
    "kicks": 2,
    "pairs": 3,
    "scans": 5,
    "noise": 1.0,
    "least": 5,
    "rot": 2,
    "rounds": 2,
    "many": 0.5,
}
LUCK = 5


def coin(noise: float, remaining: float) -> float:
    """A fixed share of the remaining error however long the table, and in a short one at least what luck gains."""
    return max(P["noise"] * noise, P["share"] * remaining)


def of_rule(factors, wording):
    return P["second"] * (factors - 1) + wording * (P["double"] if factors > 1 else 1)
