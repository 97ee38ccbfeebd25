"""The medical tables of the benchmarks: those that packages supply, and those of a folder.

`python -m benchmarks.tables` lists the packages' tables, with their credit.
"""

import argparse
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.sources import SOURCES
from refclass.core.data.arrays import Bools

PAPER_TABLES = ("haberman", "pima", "hepatitis", "hypothyroid", "wdbc")
PACKAGED_TABLES = tuple(SOURCES)


@dataclass(frozen=True)
class Table:
    name: str
    inputs: pd.DataFrame
    outcome: Bools
    """(n_rows,), true for the disease or the death. In a folder's file, that is the rarer label."""

    def split(self, seed: int) -> tuple["Table", "Table"]:
        """Return a random two thirds to train on, and the other third."""
        shuffled = np.random.default_rng(seed).permutation(len(self.outcome))
        train, test = np.split(shuffled, [round(2 * len(shuffled) / 3)])
        return self.take(train), self.take(test)

    def labelled(self) -> pd.DataFrame:
        """Return the table to upload, with an `outcome` of "sick" or "well"."""
        return self.inputs.assign(outcome=np.where(self.outcome, "sick", "well"))

    def take(self, rows: np.ndarray | slice) -> "Table":
        return replace(self, inputs=self.inputs.iloc[rows], outcome=self.outcome[rows])


def load_tables(folder: Path | None = None, names: Iterable[str] | None = None) -> list[Table]:
    """Return the named tables, or all that there are. A folder's file comes before a package's.

    A table that cannot be had is left out, with a line on stderr. If none can, the program ends.
    """
    files = {path.stem: path for path in sorted(folder.glob("*.csv"))} if folder else {}
    tables = []
    for name in SOURCES | files if names is None else names:
        if name in files:
            tables.append(_from_file(files[name]))
        elif name not in SOURCES:
            _leave_out(name, f"no package has it. Give a folder that holds {name}.csv")
        else:
            try:
                tables.append(_from_package(name))
            except ModuleNotFoundError as error:
                _leave_out(name, f"pip install -r benchmarks/requirements.txt ({error.name})")
    return tables or sys.exit("There is no table to measure.")


def data_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser that takes an optional folder, as `data`."""
    parser = argparse.ArgumentParser(description=description)
    about = "a folder of more tables: CSV files, each with the outcome last"
    parser.add_argument("data", type=_folder, nargs="?", help=about)
    return parser


def _folder(text: str) -> Path:
    if not any(Path(text).glob("*.csv")):
        raise argparse.ArgumentTypeError(f"{text} is not a folder of CSV files")
    return Path(text)


def _leave_out(name: str, remedy: str) -> None:
    print(f"{name} is left out: {remedy}.", file=sys.stderr)


def _from_package(name: str) -> Table:
    frame = SOURCES[name].load().reset_index(drop=True)
    return Table(name, frame.drop(columns="outcome"), frame["outcome"].to_numpy(bool))


def _from_file(path: Path) -> Table:
    frame = pd.read_csv(path)
    labels = frame.iloc[:, -1]
    counts = labels.value_counts(dropna=False)
    if len(counts) != 2 or labels.isna().any():
        sys.exit(f"{path}: the last column, {labels.name}, must have two values and no blank.")
    return Table(path.stem, frame.iloc[:, :-1], (labels == counts.idxmin()).to_numpy())


def main() -> None:
    print("| Table | Rows | Columns | Outcome | Positives | From | Credit |\n" + "|---" * 7 + "|")
    for table in load_tables():
        source, (rows, columns) = SOURCES[table.name], table.inputs.shape
        print(
            f"| `{table.name}` | {rows:,} | {columns} | {source.outcome} | "
            f"{table.outcome.sum():,} | {source.package} | {source.credit} |"
        )


if __name__ == "__main__":
    main()
