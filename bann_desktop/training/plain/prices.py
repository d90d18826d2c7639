"""What a rule must earn for each thing that makes it harder to read. Prices are in coins."""

P = {
    "ridge": 2.0,
    "pow": 2,
    "share": 0.002,
    "second": 10,
    "slope": 1.0,
    "between": 2.0,
    "level": 2.0,
    "neighbour": 0.5,
    "digit": 0.15,
    "overlap": 2,
    "vif": 30,
    "kicks": 2,
    "pairs": 3,
    "scans": 8,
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
