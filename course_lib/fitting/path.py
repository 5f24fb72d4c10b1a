"""One limit of a profile: out from the estimate until the loss passes the cut-off, then back in."""

from typing import NamedTuple

import numpy as np

from .arrays import Array

REACH = 1e3  # a path this many times further out than the estimate or its error has no end
LOG_REACH = 50.0  # the same for a log
ARRIVED = 1e-4  # of the cut-off; one more interpolation then makes the error far smaller still
HEADWAY = 0.1  # of the step asked for: a quantity that moves less has met its own bound
LEVEL = 1.2  # a loss that grows by less than this factor over a long stride has levelled off
NARROW = 1e-7  # a bracket this much shorter than the path has closed on a cliff
OVERFLOW = 1e60  # a path that takes a parameter past this could be stopped only by the arithmetic
# Beyond zero may lie another branch of the model, such as Km < 0, and a long stride would land on
# it unawares. So a path pauses at these fractions of the estimate: more of them if that ran off.
AT_ZERO, NEAR_ZERO = (0.0,), (0.1, 1e-2, 1e-4, -1e-4)
FROM_AFAR = (0.1, 1e-2, *np.geomspace(1e-4, 1e-20, 5), -1e-20)


class Point(NamedTuple):
    value: float
    loss: float  # the square root of twice the log-likelihood lost, which is nearly straight
    theta: Array


class Path:
    """Refit at `value` and `record` the result, until `limit` is no longer NaN."""

    def __init__(
        self, start: Point, step: float, cutoff: float, edge: float, pauses: tuple
    ) -> None:
        """A path with no `pauses` is that of a log."""
        self.centre, self.side, self.cutoff, self.edge = start.value, np.sign(step), cutoff, edge
        size = max(abs(self.centre), abs(step))
        self.reach = REACH * size if pauses else LOG_REACH + 10 * abs(step)
        self.stops = np.r_[self.centre * np.array(pauses), edge]
        self.nearest = abs(self.stops[-2]) if pauses else 0  # how near to zero it will creep
        self.trail, self.inside, self.outside, self.successes = [start], start, np.nan, 0
        self.limit = edge if self.centre == edge else np.nan
        self.value = self._advance(abs(step))

    def record(self, point: Point) -> None:
        cutoff, was, tried = self.cutoff, self.inside, self.value
        self.trail += [point] * bool(point.loss < 2 * cutoff)  # near enough to steer by
        a, b = self.trail[-2:][0], self.trail[-1]
        crossing = b.value + (cutoff - b.loss) * np.divide(b.value - a.value, b.loss - a.loss)
        if abs(point.loss - cutoff) < ARRIVED * cutoff:
            self.limit = crossing if abs(crossing - b.value) < abs(b.value - a.value) else b.value
        elif point.loss < cutoff and (point.value - was.value) / (tried - was.value) > HEADWAY:
            self.inside, self.successes = point, self.successes + 1
            self.stops = self.stops[self.side * (self.stops - tried) > 0]
            self.outside = np.nan if tried == self.outside else self.outside
            levelled = point.loss < LEVEL * was.loss + 10 * ARRIVED
            overflowing = np.abs(point.theta).max() > OVERFLOW and self.side * self.centre > 0
            if (
                tried == self.edge
                or overflowing
                or abs(tried - self.centre) > self.reach
                and levelled
            ):
                self.limit = self.edge
            self._choose(crossing, retry=self.successes % 4 == 0)
        elif (
            tried * self.centre <= 0 < was.value * self.centre and abs(was.value) < 2 * self.nearest
        ):
            self.limit = 0.0  # the model ends at zero
        else:  # too poor a fit, or a value that the quantity cannot take
            self.outside = tried
            self._choose(crossing if point.loss < 2 * cutoff else np.nan, retry=False)

    def _choose(self, crossing: float, retry: bool) -> None:
        here, (low, high) = self.inside.value, sorted([self.inside.value, self.outside])
        if np.isnan(self.outside):
            ahead, longest = self.side * (crossing - here), 3 * abs(here - self.centre)
            self.value = self._advance(ahead if 0 < ahead < longest else longest)
        elif high - low < NARROW * min(
            abs(here - self.centre) or self.reach * NARROW, abs(here) or np.inf
        ):
            self.limit = here
        elif retry:  # a refit that came from afar may have lost its way
            self.value = self.outside
        else:
            middle = np.sign(low) * np.sqrt(low * high) if low * high > 0 else (low + high) / 2
            self.value = crossing if low < crossing < high else middle

    def _advance(self, distance: float) -> float:
        """The value this far on, or the first stop on the way there."""
        here = self.inside.value
        ahead = (
            self.side
            * np.r_[self.stops[self.side * (self.stops - here) > 0], here + self.side * distance]
        )
        return float(self.side * ahead.min())

    def guesses(self, tangent: Array) -> list[Array]:
        """The nearest good fit, and where the path would lead if straight, or a power law."""
        good = [point for point in self.trail if point.loss <= self.cutoff]
        (near, _, theta), *rest = sorted(good, key=lambda point: abs(point.value - self.value))
        move, factor = self.value - near, np.divide(self.value, near)
        if not rest:
            return [theta, theta + tangent * move, theta * factor]
        before, _, earlier = rest[0]
        power = np.log(factor) / np.log(np.divide(near, before))
        return [
            theta,
            theta + (theta - earlier) * move / (near - before),
            theta * (theta / earlier) ** power,
        ]
