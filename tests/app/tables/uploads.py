"""A small ward's table, and a short way from a file's bytes to what the reader makes of them."""

import csv
import io
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from refclass.app.schemas.reading import ReadOptions
from refclass.app.schemas.summary import TableSummary
from refclass.app.tables.read.reader import ingest
from refclass.app.tables.select.rows import read_rows
from refclass.app.tables.select.selection import Selection, plan
from refclass.app.tables.select.training import training_set
from refclass.core.notices import InputError

_FOLDER = tempfile.TemporaryDirectory()


@dataclass
class Upload:
    path: Path
    summary: TableSummary

    def cells(self, name):
        chunks = read_rows(self.path, self.summary, [name], 1000)
        return [row[name] for chunk in chunks for row in chunk.rows()]

    def plan(self, target="died", positive_label="yes", **choices):
        return plan(
            self.summary, Selection(target=target, positive_label=positive_label, **choices)
        )

    def frame(self, **choices):
        """Return the cells that training learns from, with each level by its name."""
        cohort = self.training(**choices).study.cohort
        return pd.DataFrame(
            {
                one.name: pd.Series(cells).map(dict(enumerate(one.levels))) if one.levels else cells
                for one, cells in zip(cohort.features.columns, cohort.cells.T, strict=True)
            }
        )

    def columns(self, **choices):
        """Return the model's columns, by name."""
        return {one.name: one for one in self.training(**choices).study.cohort.features.columns}

    def training(self, target="died", positive_label="yes", **choices):
        return training_set(
            self.path,
            self.summary,
            Selection(target=target, positive_label=positive_label, **choices),
        )


def upload(content, filename="table.csv", **options):
    """Read a data frame, a list of rows, text or bytes."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    elif isinstance(content, list):
        content = as_text(content)
    source = Path(tempfile.mkdtemp(dir=_FOLDER.name)) / "original"
    source.write_bytes(content.encode() if isinstance(content, str) else content)
    stored = source.with_name("cells.parquet")
    return Upload(stored, ingest(source, filename, ReadOptions(**options), stored))


def as_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def ward(n=40, **more):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": random.integers(20, 90, n),
            "größe": random.normal(1.7, 0.1, n).round(2),
            "site": random.choice(["Zürich", "St John's, north", "Malmö"], n),
            "died": random.choice(["yes", "no"], n),
        }
    )
    table.loc[5, "größe"] = np.nan
    return table.assign(**more)


def ward_rows():
    """Return the header and the rows, so that line n is at n - 1."""
    table = ward()
    return [list(table), *table.astype(object).fillna("").to_numpy().tolist()]


def assert_is_ward(read):
    frame, table = read.frame(), ward()
    assert list(frame) == ["age", "größe", "site"]
    np.testing.assert_array_equal(frame[["age", "größe"]], table[["age", "größe"]])
    assert frame["site"].tolist() == table["site"].tolist()
    assert (
        read.training().study.cohort.outcome.positive.tolist() == (table["died"] == "yes").tolist()
    )


@contextmanager
def refused(code, *words):
    with pytest.raises(InputError) as caught:
        yield caught
    assert caught.value.code == code
    for word in words:
        assert word in caught.value.message


def warning(result, code):
    """Return the one warning with this code."""
    [found] = [notice for notice in result.warnings if notice.code == code]
    return found
