"""What the benchmarks share: the tables, their splits, and Markdown output."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

SEEDS = (0, 1, 2)
FIT_SHARE = 0.8


@dataclass(frozen=True)
class Rows:
    frame: pd.DataFrame
    encoded: np.ndarray  # For peers that need numbers: categories one-hot, blanks at the fit rows' median.
    target: pd.Series


def read_tables(folder: Path, yes_no: bool = False) -> dict[str, pd.DataFrame]:
    """Each CSV file's rows that have a target, which is the last column. Of two answers, the rarer becomes 1."""
    tables = {
        path.stem: pd.read_csv(path, keep_default_na=False, na_values=[""]) for path in sorted(folder.glob("*.csv"))
    }
    if not tables:
        raise SystemExit(f"There are no .csv files in {folder}.")
    tables = {name: table.dropna(subset=table.columns[-1]) for name, table in tables.items()}
    for name, table in tables.items():
        answers = table.iloc[:, -1]
        if yes_no:
            if answers.nunique() != 2:
                raise SystemExit(f"The last column of {name}.csv is its target, and must hold two answers.")
            table[answers.name] = (answers == answers.value_counts().idxmin()).astype(int)
        elif not pd.api.types.is_numeric_dtype(answers):
            raise SystemExit(f"The last column of {name}.csv is its target, and must hold numbers.")
    return tables


def split(table: pd.DataFrame, seed: int) -> tuple[Rows, Rows]:
    """The fit rows and the test rows."""
    fit, test = np.split(np.random.RandomState(seed).permutation(len(table)), [int(FIT_SHARE * len(table))])
    return rows_of(table, fit, test)


def rows_of(table: pd.DataFrame, fit: np.ndarray, test: np.ndarray) -> tuple[Rows, Rows]:
    inputs, target = table.iloc[:, :-1], table.iloc[:, -1]
    encoded = pd.get_dummies(inputs).astype(float)
    numbers = encoded.fillna(encoded.iloc[fit].median()).fillna(0).to_numpy()
    fit_rows, test_rows = (Rows(inputs.iloc[rows], numbers[rows], target.iloc[rows]) for rows in (fit, test))
    return fit_rows, test_rows


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Each row is printed as soon as it is ready."""
    print("|", " | ".join(header), "|")
    print("|" + "---|" * len(header))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
    print()
