"""The public medical tables that the benchmarks read from a data folder."""

import argparse
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from refclass.core.arrays import Bools

PAPER_TABLES = ("haberman", "pima", "hepatitis", "hypothyroid", "wdbc")


@dataclass(frozen=True)
class Table:
    name: str
    inputs: pd.DataFrame
    outcome: Bools
    """(n_rows,), true for the rarer label, which in these tables is the disease or the death."""

    def split(self, seed: int) -> tuple["Table", "Table"]:
        """Return a random two thirds to train on, and the other third."""
        shuffled = np.random.default_rng(seed).permutation(len(self.outcome))
        train, test = np.split(shuffled, [round(2 * len(shuffled) / 3)])
        return self.take(train), self.take(test)

    def take(self, rows: np.ndarray | slice) -> "Table":
        return replace(self, inputs=self.inputs.iloc[rows], outcome=self.outcome[rows])


def load_tables(folder: Path, names: Iterable[str] | None = None) -> list[Table]:
    """Read the named CSV files of a folder, or all of them. The last column is the outcome."""
    paths = sorted(folder.glob("*.csv")) if names is None else [folder / f"{n}.csv" for n in names]
    return [_load(path) for path in paths]


def data_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser that takes the data folder, as `data`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="folder of CSV files, the outcome last in each")
    return parser


def _load(path: Path) -> Table:
    frame = pd.read_csv(path)
    labels = frame.iloc[:, -1]
    return Table(
        path.stem, frame.iloc[:, :-1], (labels == labels.value_counts().idxmin()).to_numpy()
    )
