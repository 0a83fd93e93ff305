"""How well reviewers agree, with missing labels and uneven overlap."""

from collections.abc import Callable
from typing import cast

import numpy as np
from typing_extensions import TypedDict

from metrics.stats.figures import Figure, undefined
from metrics.stats.groups import Floats, Ints
from metrics.stats.raters import coefficients as of
from metrics.stats.raters.labels import LabelArrays
from metrics.stats.raters.resampling import Resampled, resample

NO_PAIRS = "No case has two labels yet."
NO_VARIETY = "Every label is the same, so agreement cannot be told from chance."

# Alpha weighs a case by its labels, and the other coefficients weigh each case once.
BY_LABEL, BY_CASE = np.s_[..., 0, :, :], np.s_[..., 1, :, :]

COEFFICIENTS: dict[str, Callable[[Floats], Floats]] = {
    "percent": lambda t: of.percent(t[BY_CASE]),
    "alpha_nominal": lambda t: of.alpha(t[BY_LABEL], of.nominal(t.shape[-1])),
    "alpha_ordinal": lambda t: of.alpha(t[BY_LABEL], of.ordinal(t[BY_LABEL])),
    "alpha_interval": lambda t: of.alpha(t[BY_LABEL], of.quadratic(t.shape[-1])),
    "fleiss_kappa": lambda t: of.kappa(t[BY_CASE], of.nominal(t.shape[-1])),
    "gwet_ac1": lambda t: of.gwet(t[BY_CASE], of.nominal(t.shape[-1])),
    "gwet_ac2": lambda t: of.gwet(t[BY_CASE], of.quadratic(t.shape[-1])),
}


class Coefficients(TypedDict):
    percent: Figure
    alpha_nominal: Figure
    alpha_ordinal: Figure
    alpha_interval: Figure
    fleiss_kappa: Figure
    gwet_ac1: Figure
    gwet_ac2: Figure


class CohenFigures(TypedDict):
    percent: Figure
    kappa: Figure
    kappa_linear: Figure
    kappa_quadratic: Figure


def agreement(labels: LabelArrays) -> Coefficients:
    """Every coefficient, from one set of bootstrap draws."""
    resampled = resample_pairs(labels)
    return cast(Coefficients, {name: coefficient(resampled, name) for name in COEFFICIENTS})


def resample_pairs(labels: LabelArrays) -> Resampled:
    return resample(*_pair_tables(labels))


def coefficient(resampled: Resampled, name: str) -> Figure:
    if not resampled.cases:
        return undefined(NO_PAIRS)
    within = (0.0 if name == "percent" else -1.0, 1.0)
    return resampled.figure(COEFFICIENTS[name], NO_VARIETY, within)


def change(before: LabelArrays, after: LabelArrays, name: str) -> Figure:
    """The coefficient after minus before. A group in both samples gets one weight for both."""
    sides = [_pair_tables(before), _pair_tables(after)]
    if not all(len(patterns) for patterns, *_ in sides):
        return undefined(NO_PAIRS)
    (old, old_tables, old_groups, old_unseen), (new, new_tables, new_groups, new_unseen) = sides
    bands = max(before.bands, after.bands)
    tables = np.zeros((len(old_tables) + len(new_tables), 2, 2, bands, bands))
    tables[: len(old_tables), 0, :, : before.bands, : before.bands] = old_tables
    tables[len(old_tables) :, 1, :, : after.bands, : after.bands] = new_tables
    patterns, groups = np.r_[old, new + len(old_tables)], np.r_[old_groups, new_groups]

    def difference(both: Floats) -> Floats:
        was = COEFFICIENTS[name](both[..., 0, :, : before.bands, : before.bands])
        return COEFFICIENTS[name](both[..., 1, :, : after.bands, : after.bands]) - was

    resampled = resample(patterns, tables, groups, np.c_[old_unseen, new_unseen[::-1]])
    return resampled.figure(difference, NO_VARIETY, (-2.0, 2.0))


def cohen(first: Ints, second: Ints, groups: Ints, bands: int) -> CohenFigures:
    """Two raters on the same cases: plain agreement, and Cohen's kappa plain and weighted."""
    cells = np.eye(bands * bands).reshape(-1, bands, bands)
    resampled = resample(first * bands + second, cells, groups, _unseen(bands))
    why = NO_VARIETY if len(first) else NO_PAIRS
    return {
        "percent": resampled.figure(of.percent, why, (0.0, 1.0)),
        "kappa": resampled.figure(lambda t: of.kappa(t, of.nominal(bands)), why),
        "kappa_linear": resampled.figure(lambda t: of.kappa(t, of.linear(bands)), why),
        "kappa_quadratic": resampled.figure(lambda t: of.kappa(t, of.quadratic(bands)), why),
    }


def _pair_tables(labels: LabelArrays) -> tuple[Ints, Floats, Ints, Floats]:
    """The arguments of `resample`: cases with the same count of each band are one pattern."""
    counts, groups, _ = labels.paired().tally()
    seen, patterns = _distinct_rows(counts)
    one = np.eye(labels.bands, dtype=np.int64)
    every_pair = (one[:, None] + one[None, :]).reshape(-1, labels.bands)
    unseen = np.c_[np.zeros((2, len(seen))), _unseen(labels.bands)]
    return patterns, _coincidences(np.r_[seen, every_pair]), groups, unseen


def _distinct_rows(counts: Ints) -> tuple[Ints, Ints]:
    # A column at a time, because np.unique(axis=0) is ten times slower.
    first = patterns = np.zeros(len(counts), dtype=np.int64)
    for column in counts.T:
        keys = patterns * (column.max(initial=0) + 1) + column
        _, first, patterns = np.unique(keys, return_index=True, return_inverse=True)
    return counts[first], patterns


def _coincidences(counts: Ints) -> Floats:
    """Each case's ordered pairs of labels, scaled to sum to its labels and to one."""
    labels = counts.sum(1)[:, None, None]
    pairs = counts[:, :, None] * (counts[:, None, :] - np.eye(counts.shape[1]))
    return np.stack([pairs / (labels - 1), pairs / (labels - 1) / labels], axis=1)


def _unseen(bands: int) -> Floats:
    """Two priors over pairs of bands: one more case that agrees, and one more that does not."""
    steps = of.linear(bands) * (bands - 1)
    near = of.nominal(bands) / np.maximum(steps, 1) ** 2
    return np.stack([np.eye(bands).ravel() / bands, near.ravel() / near.sum()])
