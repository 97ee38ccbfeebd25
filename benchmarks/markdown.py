"""A benchmark prints Markdown, so that its output can stand in the docs as it is."""

import pandas as pd


def show(frame: pd.DataFrame, digits: int = 3) -> None:
    """Print a table, with its index as the first column if that has a name."""
    frame = frame.reset_index(drop=not any(frame.index.names))
    print("|", " | ".join(map(str, frame.columns)), "|\n" + "|---" * frame.shape[1] + "|")
    for row in frame.to_dict("split")["data"]:
        print("|", " | ".join(_cell(value, digits) for value in row), "|")
    print(flush=True)


def _cell(value: object, digits: int) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:z,.{digits}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
