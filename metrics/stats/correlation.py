"""How well scores follow the reviewers: correlations and AUC, with a jackknife over groups."""

from collections.abc import Callable

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit

from metrics.stats.figures import TAIL, Figure, figure, undefined
from metrics.stats.groups import Bools, Floats, Ints, count_groups, members, numbered
from metrics.stats.means import grouped_mean
from metrics.stats.raters.resampling import SEED

BLOCKS = 40
# Up to this many cases, groups of one size are compared pair by pair in one array operation.
SMALL_GROUP = 32


def pearson(x: Floats, y: Floats) -> Floats:
    """Computed along the last axis, like `spearman` and `kendall`."""
    x, y = x - x.mean(-1, keepdims=True), y - y.mean(-1, keepdims=True)
    return np.clip((x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1)), -1, 1)


def spearman(x: Floats, y: Floats) -> Floats:
    return pearson(stats.rankdata(x, axis=-1), stats.rankdata(y, axis=-1))


def kendall(x: Floats, y: Floats) -> Floats:
    """Tau-b, which is the correlation of the signs of all pairwise differences."""
    if x.shape[-1] > SMALL_GROUP:
        return stats.kendalltau(x, y, axis=-1, method="asymptotic").statistic
    signs = [np.sign(v[..., :, None] - v[..., None, :]).reshape(*v.shape[:-1], -1) for v in (x, y)]
    return pearson(*signs)


Method = Callable[[Floats, Floats], Floats]


def correlation(method: Method, scores: Floats, humans: Floats, groups: Ints) -> Figure:
    """The interval is on Fisher's z scale, and no narrower than for independent cases."""
    n = len(scores)
    if n < 3:
        return undefined("Fewer than three cases have both a score and labels.")
    if not _varies(scores) or not _varies(humans):
        who = "The reviewers" if _varies(scores) else "The judge"
        return undefined(f"{who} rated every case the same, so there is no order to compare.")
    value = float(method(scores, humans))
    if count_groups(groups) < 4:
        return figure(value, -1, 1, n)

    def z(keep: Bools) -> float:
        x, y = scores[keep], humans[keep]
        return _fisher_z(float(method(x, y)), n) if _varies(x) and _varies(y) else 0.0

    margin = max(_jackknife_margin(z, groups), ndtri(1 - TAIL) / np.sqrt(n - 3))
    centre = _fisher_z(value, n)
    return figure(value, np.tanh(centre - margin), np.tanh(centre + margin), n)


def correlation_by_group(method: Method, scores: Floats, humans: Floats, groups: Ints) -> Figure:
    """The mean of the correlations within each group, over the groups where there is one."""
    by_size: dict[int, list[Ints]] = {}
    for group in members(groups):
        by_size.setdefault(len(group), []).append(group)
    within: list[float] = []
    for same_size in by_size.values():
        x, y = scores[np.array(same_size)], humans[np.array(same_size)]
        defined = _varies(x) & _varies(y)
        if defined.any():
            within.extend(method(x[defined], y[defined]))
    why = "No group has cases that differ both in score and in label."
    return grouped_mean(within, np.arange(len(within)), within=(-1, 1), empty=why)


def auc(scores: Floats, acceptable: Bools, groups: Ints) -> Figure:
    """How often an acceptable case outscores an unacceptable one, a tie counting half."""
    if acceptable.all() or not acceptable.any():
        return undefined("It takes both acceptable and unacceptable cases with a score.")
    levels = numbered(scores)

    def area(keep: Bools) -> float:
        good, bad = (
            np.bincount(levels[keep & side], minlength=levels.max() + 1)
            for side in (acceptable, ~acceptable)
        )
        pairs = good.sum() * bad.sum()
        return float(good @ (bad.cumsum() - bad / 2) / pairs) if pairs else 0.5

    value = area(np.ones(len(scores), dtype=bool))
    margin = _jackknife_margin(area, groups) if count_groups(groups) > 1 else 1.0
    sizes = count_groups(groups[acceptable]), count_groups(groups[~acceptable])
    low = min(value - margin, _auc_lower_bound(value, *sizes))
    high = max(value + margin, 1 - _auc_lower_bound(1 - value, *sizes))
    return figure(value, max(low, 0), min(high, 1), len(scores))


def _fisher_z(r: float, n: int) -> float:
    """Shrunk toward 0 by one case's worth, so that a perfect correlation has a finite z."""
    return np.arctanh(r * n / (n + 1))


def _auc_lower_bound(value: float, good: int, bad: int) -> float:
    """Newcombe's (2006) score interval, for where the jackknife's would have zero width."""

    def excess(area: float) -> float:
        shape = 1 + ((good + bad) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return value - area - ndtri(1 - TAIL) * np.sqrt(area * (1 - area) * shape / (good * bad))

    return brentq(excess, 0, min(value, 1 - 1e-12)) if value > 0 else 0.0


def _jackknife_margin(statistic: Callable[[Bools], float], groups: Ints) -> float:
    """Half the interval's width, from leaving out each block of whole groups (Kott, 2001)."""
    codes = numbered(groups)
    count = min(codes.max() + 1, BLOCKS)
    blocks = np.random.default_rng(SEED).permutation(codes.max() + 1)[codes] % count
    left_out = [statistic(blocks != block) for block in range(count)]
    return float(stdtrit(count - 1, 1 - TAIL) * np.sqrt((count - 1) * np.var(left_out)))


def _varies(values: Floats) -> Bools:
    return (values != values[..., :1]).any(-1)
