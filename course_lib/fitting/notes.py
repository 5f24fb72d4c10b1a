"""What a fit has to say about its data: which notes apply. `wording` has their words."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from ..errors import listed
from .arrays import EPSILON, Array
from .data import name_rows
from .estimate import Estimate
from .goodness import along_x
from .quantities import Quantity
from .scatter import ALONE, Scatter
from .search import AS_GOOD
from .solution import Solution
from .wording import Allowance, Interval, Note, note

Finding = tuple[str, dict[str, Any]]
MISFIT = 0.01  # the p-value at which more scatter than the model allows is remarked on
RARE = 0.001  # the chance, over all rows, of calling a good one unusual
WORSE = 0.5  # the log-likelihood by which the user's start must have fallen short to be mentioned
SLIGHT = 0.01  # a difference in a probability or a log-likelihood that is as good as none
NOTABLE = 1.1  # a variance that is off by less hardly matters
WANDER = 3  # SDs by which neighbouring residuals must be more alike than chance makes them
WIDENED = {Allowance.UNEVEN: "precaution", Allowance.SCATTER: "widened", Allowance.SIGMA: "noisy"}


def notes(solution: Solution, limits: dict[str, Interval]) -> list[Note]:
    data, design, found = solution.data, solution.data.design, list(solution.data.notes)
    for flag in (flag for flag in ("censored", "below") if flag in data.numbers):
        found.append(note(flag, count=data.numbers[flag].sum(), total=data.n))

    own: dict[Any, dict] = {part: {} for part in solution.parts}
    for name, one in solution.parameters.items():
        own[solution.find(one.place[0])[0]][one.place] = limits[name]
    places: dict[Any, list[str]] = {}  # what several conditions have to say alike is said once
    for part, label in zip(solution.parts, design.conditions or [""], strict=False):
        for code, facts in _findings(solution, part, own[part]):
            places.setdefault((code, *facts.items()), []).append(label)
    for (code, *facts), labels in places.items():
        found.append(note(code, listed(labels) if len(labels) < len(own) else "", **dict(facts)))
    return found + list(_about_whole(solution, limits))


def _about_whole(solution: Solution, limits: dict[str, Interval]) -> Iterator[Note]:
    design = solution.data.design
    if design.groups:
        yield note("groups", count=len(design.groups), total=solution.data.n)
    if design.paired:
        yield note("paired")
    if design.groups and min(map(len, design.members)) < 2:
        yield note("one_group")
    pooled = ~np.array([[solution.find(c)[0].averaged] for c in range(len(solution.theta))])
    if (on_bound := solution.gather("on_bound") & pooled).any():
        yield note("boundary", names=solution.named(on_bound))
    if (loose := solution.gather("unidentifiable") & pooled).any():
        code = "unidentifiable" if loose.sum(axis=1).max() > 1 else "no_effect"
        yield note(code, names=solution.named(loose))
    finite = {
        name: one for name, one in solution.parameters.items() if solution.value(one) < np.inf
    }
    for end, side in enumerate(["lower", "upper"]):
        if unset := [
            name for name, one in finite.items() if _endless(one, limits[name].limits[end])
        ]:
            robust = any(limits[name].allowance for name in unset)
            yield note("no_robust_limit" if robust else "no_limit", side=side, names=listed(unset))


def _endless(wanted: Quantity, limit: float) -> bool:
    """For a rate or a scale, a limit of 0 is no limit either."""
    log = wanted.model.parameters[wanted.place[1]].transform == "log"
    return bool(np.isinf(limit) or (limit == 0 and log))


def _findings(solution: Solution, part: Any, limits: dict[Any, Interval]) -> list[Finding]:
    """The notes about one estimate, each with the facts that it quotes."""
    model, estimate, names = solution.model, part.estimate, np.array(solution.model.names)
    if part.averaged:
        logs = listed(names[part.logs])
        return [("averaged", {"logs": logs and f" (geometric means for {logs})"})]
    if model.curve is not None and part.exact:
        return [("exact" if part.df else "no_spare", {})]
    found: list[Finding] = []
    if solution.grouped and model.curve is not None:
        cells = part.cells[0][np.isnan(part.own[:, 0])] if part.spanning else []
        failed = listed(solution.data.design.groups[group] for group in dict.fromkeys(cells))
        found.append(("pooled", {"failed": failed and f" Look at {failed}."}))
    widened = any(limit.allowance for limit in limits.values())
    if model.family.support == "count":
        found += _about_counts(part, solution.grouped)
    elif model.curve is None and model.family.support:
        found += _about_measurements(solution, part)
    if model.curve is not None:
        found += _about_curve(solution, part)
    if part.uneven() and not solution.grouped:
        found.append(("uneven" if widened else "uneven_unused", {}))
    elif widened and "overdispersed" not in dict(found):
        found.append((WIDENED[part.allowance], {}))
    if estimate.kinked.any():
        found.append(("kinked", {"names": listed(names[estimate.kinked.any(axis=0)])}))
    elif not (estimate.settled or estimate.unidentifiable.any()):
        found.append(("unsettled", {}))
    return found + list(_about_search(solution, estimate, limits) if len(estimate.others) else [])


def _about_counts(part: Scatter, grouped: bool) -> Iterator[Finding]:
    estimate, family = part.estimate, part.estimate.model.family
    if not estimate.sample.y.any():
        yield "all_zero", {}
    elif estimate.on_bound[:, estimate.model.spread].any():
        yield "poisson", {}
    elif family.takes == "trials" and estimate.unidentifiable.any():
        if np.ptp(part.curve) > 1 - SLIGHT and np.median(part.curve * (1 - part.curve)) < SLIGHT:
            yield "separation", {}
    elif part.allowance and not grouped:
        chance = special.chdtrc(part.df, part.df * part.dispersion)
        if part.dispersion > NOTABLE and chance < MISFIT:
            yield "overdispersed", {"times": part.dispersion, "family": family.name}


def _about_measurements(solution: Solution, part: Scatter) -> Iterator[Finding]:
    model, sample, theta = solution.model, part.estimate.sample, part.theta
    below = model.family.frozen(1, *model.arguments(theta[None], sample)).cdf(sample.y)[0]
    # A bound can be surprising in one direction only, and a time of 0 is a rounded short one.
    side = np.where(sample.y[0] == 0, below == 0, 0) if sample.beyond is None else sample.beyond[0]
    chance = np.minimum(np.where(side > 0, 1, below), np.where(side < 0, 1, 1 - below))
    yield from _rows("outliers", solution, part, chance < RARE / 10 / sample.n)
    several_means = len(theta) > len(part.size[0])
    if several_means and model.least_squares(sample) and part.correction[0] > NOTABLE:
        pooled = np.exp(theta[0, -1]) * np.sqrt(part.correction[0])
        yield "pooled_sd", {"name": model.names[-1], "value": pooled}


def _about_curve(solution: Solution, part: Scatter) -> Iterator[Finding]:
    sample, residuals, df = part.estimate.sample, part.estimate.residuals, int(part.df)
    order, firsts = along_x(sample)
    steps = np.add.reduceat((residuals * sample.seen[0])[order], firsts)
    steps /= np.sqrt(np.diff(np.r_[firsts, sample.n]))
    # Successive differences are twice as variable as independent values (Durbin and Watson).
    alike = (2 - np.sum(np.diff(steps) ** 2) / (steps @ steps)) * np.sqrt(len(steps)) / 2
    if len(steps) >= 10 and alike > WANDER and not solution.grouped:
        yield "wander", {}
    if not solution.model.least_squares(sample) or not df:
        return
    squares, alone = float(residuals @ residuals), part.leverage > ALONE
    if not part.judged and not MISFIT < (chance := special.chdtrc(df, squares)) < 1 - RARE:
        yield "sigma_small" if chance < 0.5 else "sigma_large", {"value": squares, "df": df}
    yield from _rows("forced", solution, part, alone)
    if df > 4 and not part.uneven():
        # Each residual against the spread of all the others, allowing for n tries.
        t = residuals / np.sqrt(squares * np.where(alone, np.inf, 1 - part.leverage))
        t = np.abs(t) * np.sqrt((df - 1) / np.maximum(1 - t**2, EPSILON))
        far = special.stdtr(df - 1, -t) < RARE / 2 / sample.n
        yield from _rows("outliers", solution, part, far)


def _about_search(solution: Solution, estimate: Estimate, limits: dict) -> Iterator[Finding]:
    model, cost = solution.model, estimate.likelihood.cost
    losses = (cost(estimate.others) - cost(estimate.theta[None]))[:, 0]
    started = np.isfinite(model.start[~model.spread]).all() and len(solution.theta) == 1
    if started and losses[-1] > WORSE:
        yield "better_start", {}
    for i in np.argsort(losses) if model.curve is not None else ():
        params = model.natural(estimate.others[i])[0]
        apart = any(not low <= params[j] <= high for (_, j), ((low, high), *_) in limits.items())
        if apart and abs(losses[i]) > SLIGHT and losses[i] < AS_GOOD:
            values = ", ".join(f"{model.names[j]} = {params[j]:.3g}" for _, j in limits)
            code = "rival" if losses[i] > -WORSE else "better"
            yield code, {"values": values, "gain": -2 * losses[i]}
            break


def _rows(code: str, solution: Solution, part: Scatter, which: Array) -> Iterator[Finding]:
    if which.any():
        yield code, {"rows": name_rows(solution.data.rows[part.estimate.sample.row[which]])}
