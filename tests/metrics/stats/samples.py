"""Seeded random labels and scores, and the same labels in other libraries' shapes."""

import numpy as np

from metrics.stats.raters.labels import LabelArrays
from metrics.stats.thresholds import Judged


def ratings(seed, reviewers=4, cases=80, bands=5, missing=0.0):
    """Reviewers × cases, with NaN where a label is missing."""
    random = np.random.default_rng(seed)
    truth = random.integers(bands, size=cases)
    table = np.clip(truth + random.integers(-1, 2, (reviewers, cases)), 0, bands - 1).astype(float)
    table[random.random(table.shape) < missing] = np.nan
    return table


def as_labels(table, bands=5, group_size=1):
    table = np.asarray(table, dtype=float)
    reviewer, case = np.nonzero(~np.isnan(table))
    return LabelArrays(case, case // group_size, reviewer, table[reviewer, case].astype(int), bands)


def judged(scores, acceptable, groups=None):
    groups = np.arange(len(scores)) if groups is None else np.asarray(groups)
    return Judged(np.asarray(scores, dtype=float), np.asarray(acceptable, dtype=bool), groups)


def random_judged(seed, cases=120, group_size=3):
    random = np.random.default_rng(seed)
    acceptable = random.random(cases) < 0.7
    scores = np.clip(0.35 + 0.3 * acceptable + random.normal(0, 0.18, cases), 0, 1).round(1)
    return judged(scores, acceptable, np.arange(cases) // group_size)
