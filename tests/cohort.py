"""A synthetic table with numbers, categories and missing cells."""

import numpy as np
import pandas as pd

PATIENT = {"age": 71, "creatinine": 1.9, "pressure": 128, "sex": "female", "ward": "icu"}


def cohort(rows=300, seed=0):
    """Age and creatinine drive the outcome, which is `sick` or `well`."""
    rng = np.random.default_rng(seed)
    age = rng.normal(62, 12, rows).round()
    creatinine = rng.lognormal(0.1, 0.35, rows).round(2)
    ward = rng.choice(["icu", "medical", "surgical"], rows)
    score = (age - 62) / 6 + (creatinine - 1.2) * 4 + (ward == "icu") * 0.7
    return pd.DataFrame(
        {
            "mrn": [f"P{seed}-{row:06}" for row in range(rows)],
            "age": age,
            "creatinine": creatinine,
            "pressure": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(130, 18, rows).round()),
            "sex": rng.choice(["female", "male"], rows),
            "ward": ward,
            "outcome": np.where(score + rng.logistic(size=rows) > 0.5, "sick", "well"),
        }
    )


def as_patients(table):
    """Return the rows as a client would post them."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def followed(rows=400, seed=0):
    """The same patients, with `months` of follow-up that ends in `relapse`, `death` or `alive`.

    The odds of relapse are proportional, and about a third leave within two years.
    """
    table, rng = cohort(rows, seed).drop(columns="outcome"), np.random.default_rng(seed + 1000)
    score = (table["age"] - 62) / 12 + (table["creatinine"] - 1.2) * 2
    times = np.array(
        [
            36 * np.exp(rng.logistic(size=rows) - score),
            rng.exponential(300, rows),
            rng.uniform(0, 72, rows),
        ]
    )
    status = np.array(["relapse", "death", "alive"])[times.argmin(axis=0)]
    return table.assign(months=times.min(axis=0).round(1), status=status)
