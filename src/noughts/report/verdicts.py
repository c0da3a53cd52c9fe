"""The verdicts that a published claim can get, and how a measured figure earns one."""

import math
from dataclasses import dataclass

from noughts.experiment.drawing import Estimate
from noughts.report.wording import decimals_for, percent

HOLDS = "holds"
FAILS = "fails"
PARTLY = "partly holds"
TOO_CLOSE = "too close to call"
NOT_AS_PUBLISHED = "not as published"
NOT_TIMED = "not timed"

RULES = {
    HOLDS: "Our whole interval is inside the range that the test gives, or an exact check passes.",
    FAILS: "Our whole interval is outside that range, or an exact check does not pass.",
    TOO_CLOSE: "Our interval is partly inside the range and partly outside, or the run was too "
    "short to tell.",
    PARTLY: "The seeds get different verdicts, or one half of the claim holds and the other fails.",
    NOT_AS_PUBLISHED: "Our settings differ from the published ones, so the claim is not judged.",
    NOT_TIMED: "The claim is about play on a clock, and that match has not been played.",
}
"""When a claim gets each verdict, in the words that the report prints."""


@dataclass(frozen=True)
class Range:
    """The shares that bear a claim out. The report prints it, and the verdict comes from it."""

    least: float = -math.inf
    most: float = math.inf

    def __str__(self) -> str:
        if math.isinf(self.most):
            return f"{percent(self.least)} or more"
        if math.isinf(self.least):
            return f"{percent(self.most)} or less"
        return f"{percent(self.least)} to {percent(self.most)}"

    def judge(self, estimate: Estimate) -> str:
        """A claim holds if the whole interval is in the range, and fails if none of it is."""
        interval = estimate.interval or (estimate.mean, estimate.mean)
        # The figures are compared as they are printed, so that a reader gets the same verdict.
        places = decimals_for(estimate.mean, estimate.interval) + 2
        low, high = (round(end, places) for end in interval)
        least, most = round(self.least, 3), round(self.most, 3)
        if least <= low and high <= most:
            return HOLDS
        if high < least or low > most:
            return FAILS
        return TOO_CLOSE


def holds_if(is_true: bool) -> str:
    return HOLDS if is_true else FAILS


def both(first: str, second: str) -> str:
    """The verdict on a claim that has two parts."""
    if first == second:
        return first
    return TOO_CLOSE if TOO_CLOSE in (first, second) else PARTLY
