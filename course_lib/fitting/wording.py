"""Everything that a fit says about itself. Code decides by a record's code, never by its words."""

from enum import StrEnum
from typing import Any, NamedTuple


class Method(StrEnum):
    """How an interval was found."""

    FIXED = "fixed"
    CLOPPER_PEARSON = "exact (Clopper-Pearson)"
    GARWOOD = "exact (Garwood)"
    CHI_SQUARED = "exact (chi-squared)"
    T = "t"
    WELCH = "t (Welch)"
    NORMAL = "normal, known sigma"
    PROFILE = "profile likelihood"
    REPLICATES = "t on the replicates' own fits"
    SANDWICH = "t, robust to groups (sandwich)"
    JACKKNIFE = "t, jackknife over groups"
    PERCENTILE = "bootstrap percentile"
    BCA = "bootstrap BCa"


class Allowance(StrEnum):
    """What an interval allows for, beyond the model."""

    NONE = ""
    UNEVEN = ", robust to uneven spread (HC2)"
    SCATTER = ", widened for the scatter between rows"
    SIGMA = ", widened for error bars that are themselves noisy"
    FEW = ", widened for a small sample"


class Interval(NamedTuple):
    limits: Any  # the lower and the upper
    method: Method
    allowance: Allowance = Allowance.NONE

    def joined(self, other: Any) -> "Interval":
        """The shortest interval that holds these other limits too."""
        lower, upper = self.limits
        return self._replace(limits=(min([lower, *other]), max([upper, *other])))


class Note(str):
    """A sentence, with the `code` of what it is about."""

    code: str


def note(code: str, where: str = "", **facts: Any) -> Note:
    """The note with this code, about the conditions named in `where` if not about them all."""
    words = _NOTES[code].format(**facts)
    text = Note(f"In {where}: {words}" if where else words)
    text.code = code
    return text


_NOTES = {
    "missing": "Left out for a missing value: {count} of {total} rows ({rows}).",
    "letter_case": "In {argument}, {labels} differ only by letter case. They were kept apart.",
    "censored": '{count} of {total} values are censored, and count as "lasted at least this long".',
    "below": '{count} of {total} values are below a limit, and count as "at most this much".',
    "all_zero": "The counts are all zero.",
    "poisson": "The counts vary no more than Poisson counts do, so their best size is infinite "
    "and their fit is a Poisson distribution.",
    "overdispersed": "These counts have {times:.1f} times the variance that a {family} model "
    "allows. The intervals were widened to match, but the SEs and AIC were not.",
    "outliers": "Unusually far from the fit: {rows}. Check for a slip, or the model.",
    "exact": "The points lie exactly on the curve, so the errors reflect only rounding.",
    "no_spare": "There are no more points than parameters, so the noise cannot be judged.",
    "uneven": "The spread of the residuals seems uneven. Bands, and any interval marked robust, "
    "allow for that, but the SEs and AIC assume an even spread.",
    "uneven_unused": "The spread of the residuals seems uneven. Allowing for that would not widen "
    "these intervals, but the SEs and AIC assume an even spread.",
    "precaution": "The noise may change along x, so the intervals marked robust, and the bands, "
    "were widened to be safe. The SE column ignores that: quote the intervals.",
    "widened": "With so few rows, their scatter could be more than the model allows, so the "
    "intervals marked widened follow the scatter. The SE column does not: quote the intervals.",
    "wander": "Neighbouring residuals are alike, so the curve may have the wrong shape or the "
    "errors may not be independent. Either makes the intervals unreliable.",
    "sigma_small": "The points scatter more than sigma allows (chi-squared {value:.1f} on {df} "
    "degrees of freedom): the curve is wrong, or sigma and the intervals are too small.",
    "sigma_large": "The points scatter far less than sigma says (chi-squared {value:.2g} on {df} "
    "degrees of freedom). Is sigma the SD of each y, in the units of y?",
    "noisy": "sigma jumps about from point to point, as SDs from a few repeats do, so the "
    "intervals were widened. It is better to fit the repeats themselves, without sigma.",
    "pooled_sd": "{name} is the maximum likelihood estimate, which is too low when so many means "
    "are fitted. Report the pooled SD, {value:.4g}, with the interval shown.",
    "forced": "The fit must pass through {rows}, right or wrong.",
    "better_start": "Your start led to a worse fit. A wider search found this better one.",
    "unsettled": "The search did not settle on a best fit, often because an estimate is running "
    "off. Do not rely on the estimates or SEs; try a simpler model, another start or bounds.",
    "rival": "A quite different solution fits about as well: {values}.",
    "better": "A solution with a change of sign fits better, by {gain:.1f} in AIC: {values}. "
    "If that sign makes sense, give these values as the start.",
    "kinked": "The log-likelihood is not smooth in {names}, so there is no standard error and the "
    "interval is only a rough guide.",
    "groups": "SEs and intervals treat the {count} groups as the replicates. The log-likelihood "
    "and AIC still count all {total} rows as independent.",
    "averaged": "Each replicate was fitted alone, and the estimates are the means of theirs"
    "{logs}. fit.replicates lists them.",
    "pooled": "Not every replicate gives a curve of its own, so one curve was fitted to them all."
    "{failed}",
    "paired": "Some groups occur in several conditions, and were treated as paired. If dish 1 of "
    "one condition is not dish 1 of another, give them different labels.",
    "one_group": "A condition has only one group, so its effect cannot be told from that group's "
    "own. It needs more replicates, not more rows.",
    "boundary": "On the boundary of the allowed range: {names}. A standard error means nothing "
    "there, so report the interval.",
    "separation": "The outcomes are separated: none on one side of some x, and all on the "
    "other. A steeper curve always fits better, so measure more between them.",
    "unidentifiable": "These data cannot tell {names} apart: other values fit equally well. Hold "
    "one with fixed=, simplify the model, or measure more widely.",
    "no_effect": "The fit does not depend on {names} near this estimate.",
    "no_limit": "These data set no {side} limit on {names}.",
    "no_robust_limit": "Allowing for their scatter, these data set no {side} limit on {names}.",
    # Of a bootstrap:
    "failed": "{count} of {total} resamples had no best fit, usually for too few different "
    "values, and were left out.",
    "ran_off": "In {count} of {total} resamples the search did not settle, usually as an estimate "
    "ran off. They were kept, which can make the SE huge.",
    "missed_limit": "fit.confint() finds no limit on one side of {names}. The bootstrap tends to "
    "miss that, so do not quote its limits.",
    "infinite": "Some resamples give an infinite {names}, so no SE.",
    "constant": "Every resample gives the same {names}. That is a failure of the bootstrap and "
    "not certainty: use fit.confint().",
    "few": "With only {count} {units} to draw from, resamples vary too little. The intervals were "
    "widened as Student's t would, but the SEs were not. fit.confint() is safer.",
    "ignores_spread": 'The spread seems uneven, which this method ignores. Use method="rows".',
    # Of a reading off a standard curve:
    "beyond": "beyond the standards: extrapolated",
    "plateau": "beyond the standards, and no x was found for it: it may be past a plateau",
}
