"""Small tools for arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

Array = NDArray[Any]
EPSILON = float(np.finfo(float).eps)
SIDES = np.array([-1, 1])
BLOCK = 100_000  # numbers to work on at once: few enough to stay in the processor's cache

# A search tries impossible values on purpose, and judges them by the inf or NaN that results.
quietly = np.errstate(all="ignore")


def finite_or(values: Any, otherwise: Any = 0.0) -> Array:
    return np.where(np.isfinite(values), values, otherwise)


def in_blocks(function: Callable[[slice], tuple[Array, ...]], count: int, width: int) -> Any:
    """Apply a function to `count` items of `width` numbers each, a few at a time, and join up."""
    size = max(BLOCK // width, 1)
    if count <= size:
        return function(slice(None))
    parts = [function(slice(first, first + size)) for first in range(0, count, size)]
    return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]


def positions(labels: Array) -> list[Array]:
    """Where each of the labels 0, 1, 2... occurs."""
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])


def inside(value: Any, moves: Array, edges: Any) -> Array:
    """Move a value along its logit if it is a fraction, or along its log if it is positive."""
    if tuple(edges) == (0, 1):
        moved = special.expit(special.logit(value) + moves / (value * (1 - value)))
    else:
        moved = value * np.exp(moves / value) if edges[0] == 0 else value + moves
    return np.where(np.isnan(moved), np.clip(value + moves, *edges), moved)
