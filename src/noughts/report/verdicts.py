"""The verdicts that a published claim can get, and how a measured figure earns one."""

import math

HOLDS = "holds"
FAILS = "fails"
PARTLY = "partly"
TOO_CLOSE = "too close to call"
NOT_AS_PUBLISHED = "not as published"
NOT_TIMED = "not timed"


def judge(
    interval: tuple[float, float],
    least: float = -math.inf,
    most: float = math.inf,
    slack: float = 0,
) -> str:
    """Judge the claim that a figure is from `least` to `most`, give or take `slack`."""
    low, high = interval
    if low < least < high or low < most < high:
        return TOO_CLOSE
    if least - slack <= low and high <= most + slack:
        return HOLDS
    if high < least - slack or low > most + slack:
        return FAILS
    return TOO_CLOSE


def holds_if(is_true: bool) -> str:
    return HOLDS if is_true else FAILS


def both(first: str, second: str) -> str:
    """The verdict on a claim that has two parts."""
    if first == second:
        return first
    return TOO_CLOSE if TOO_CLOSE in (first, second) else PARTLY
