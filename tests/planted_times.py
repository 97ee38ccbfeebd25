"""Simulated follow-up, with each patient's true risk of the event by `HORIZON`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

HORIZON = 5.0
FADES_AT = 1.5


@dataclass(frozen=True)
class PlantedTimes:
    inputs: pd.DataFrame
    times: np.ndarray
    ends: np.ndarray
    """0 if censored, 1 for the event, 2 for a competing one."""
    risks: np.ndarray


def planted_times(kind, rows, seed, width=8, censored_early=True):
    """Patients enter evenly over the study's twelve years, or only over its first seven."""
    rng = np.random.default_rng(seed)
    labs = rng.normal(size=(rows, width))
    onset, competing, risks = KINDS[kind](*labs.T[:3], rng)
    followed = rng.uniform(0 if censored_early else HORIZON, 12, rows)
    times = np.array(np.broadcast_arrays(followed, onset, competing))
    inputs = pd.DataFrame(labs).add_prefix("lab_")
    return PlantedTimes(inputs, times.min(axis=0), times.argmin(axis=0), risks)


def _odds(a, b, c, rng):
    log_odds = a - 0.7 * b + 0.4 * c - 1
    return HORIZON * np.exp((rng.logistic(size=len(a)) - log_odds) / 1.3), np.inf, expit(log_odds)


def _exponential(hazards, rng):
    return rng.exponential(1 / hazards), np.inf, -np.expm1(-HORIZON * hazards)


def _hazards(a, b, c, rng):
    return _exponential(0.08 * np.exp(a - 0.8 * b + 0.5 * c), rng)


def _bent(a, b, c, rng):
    return _exponential(0.045 * np.exp(0.5 * np.minimum(a**2, 5) + np.tanh(2 * b)), rng)


def _competing(a, b, c, rng):
    own, other = 0.08 * np.exp(0.7 * a - 0.5 * b), 0.06 * np.exp(0.5 * a)
    risks = own / (own + other) * -np.expm1(-HORIZON * (own + other))
    return rng.exponential(1 / own), rng.exponential(1 / other), risks


def _fading(a, b, c, rng):
    early, late = 0.07 * np.exp(a - 0.4 * b), 0.08 * np.exp(-0.4 * b)
    borne, by_then = rng.exponential(size=len(a)), FADES_AT * early
    onset = np.where(borne < by_then, borne / early, FADES_AT + (borne - by_then) / late)
    return onset, np.inf, -np.expm1(-by_then - (HORIZON - FADES_AT) * late)


KINDS = {
    "proportional odds": _odds,
    "proportional hazards": _hazards,
    "bent effects": _bent,
    "competing events": _competing,
    "fading effect": _fading,
}
