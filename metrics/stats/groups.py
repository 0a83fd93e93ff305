"""Cases that share a source are not independent, so every interval counts groups."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def numbered(names: ArrayLike) -> Ints:
    """Number the distinct names in sorted order: ["b", "a", "b"] gives [1, 0, 1]."""
    return np.unique(np.asarray(names), return_inverse=True)[1]


def count_groups(groups: ArrayLike) -> int:
    return len(np.unique(np.asarray(groups)))


def group_means(values: ArrayLike, groups: ArrayLike) -> Floats:
    codes = numbered(groups)
    return np.bincount(codes, np.asarray(values, dtype=float)) / np.bincount(codes)


def group_shares(groups: ArrayLike) -> Floats:
    """Each case's weight: 1 / the size of its group."""
    codes = numbered(groups)
    return 1 / np.bincount(codes)[codes]


def members(codes: Ints) -> list[Ints]:
    """The positions that hold each distinct code, in the order of the codes."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(codes) else []
