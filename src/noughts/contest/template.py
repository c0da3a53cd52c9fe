"""A bot's command line with places for numbers, and the range of each."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from noughts.games.tree import Floats
from noughts.learn.search.spsa import Space
from noughts.support.errors import NoughtsError

# The two sides of a pair of games lie this share of each range above and below the current point.
FIRST_SHIFT = 0.25
LAST_SHIFT = 0.08
# With a smaller shift, both sides could be rounded to the same whole number.
LEAST_WHOLE_SHIFT = 0.6
# Values are rounded to about a thousandth of their range.
DIGITS = 3
LARGEST_VALUE = 1e15

_RANGE = re.compile(r"(?P<name>[A-Za-z_]\w*)=(?P<low>[^:]+):(?P<high>[^:]+)")
# A shell's `${name}` is not ours.
_PLACE = re.compile(r"(?<!\$)\{([A-Za-z_]\w*)\}")
# Braces that are a whole argument, or a whole value, can hardly be meant as text.
_SURE_PLACE = re.compile(r"(?<=[\s=])\{([A-Za-z_]\w*)\}(?=[\s,]|$)")

Values = dict[str, float]


@dataclass(frozen=True)
class Range:
    """A number to tune, and the least and the greatest value that it may take."""

    name: str
    low: float
    high: float
    is_whole: bool

    @classmethod
    def parse(cls, text: str) -> "Range":
        """Read `NAME=LOW:HIGH`. Ends with no decimal point ask for whole numbers, but for 0:1."""
        found = _RANGE.fullmatch(text.strip())
        if found is None:
            raise NoughtsError(f"Can't read --range {text!r}. Write it as in c=0.1:2.")
        low = _number(found["low"], f"--range {text!r}")
        high = _number(found["high"], f"--range {text!r}")
        if low >= high:
            raise NoughtsError(f"In --range {text!r}, the first end must be less than the second.")
        ends_are_whole = all(re.fullmatch(r"[+-]?\d+", found[end]) for end in ("low", "high"))
        return cls(found["name"], low, high, is_whole=ends_are_whole and (low, high) != (0, 1))

    def reading(self) -> str:
        """Say which numbers it takes, and how to ask for the others."""
        if self.is_whole:
            fractions = f"{self.name}={self.low:.1f}:{self.high:.1f}"
            return f"{self.name} takes whole numbers. For fractions, write {fractions}."
        return f"{self.name} takes fractions, so the bot must read it as one."

    def shift(self, share: float) -> float:
        shift = share * (self.high - self.low)
        return max(shift, LEAST_WHOLE_SHIFT) if self.is_whole else shift

    def rounded(self, value: float) -> float:
        if self.is_whole:
            return round(value)
        decimals = DIGITS - math.floor(math.log10(self.high - self.low))
        # Adding 0.0 turns -0.0 into 0.0.
        return min(max(round(value, decimals), self.low), self.high) + 0.0


def _number(text: str, where: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) <= LARGEST_VALUE:
        raise NoughtsError(f"In {where}, {text!r} is no number within {LARGEST_VALUE:g} of 0.")
    return number


def as_text(value: float) -> str:
    """Write a number with no exponent, which any language can read."""
    return str(value) if isinstance(value, int) else np.format_float_positional(value, trim="0")


def describe(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name}={as_text(value)}" for name, value in values.items())


@dataclass(frozen=True)
class Template:
    """An agent's text, with `{name}` in place of each number that is tuned."""

    text: str
    ranges: Sequence[Range]

    def __post_init__(self) -> None:
        names = [one.name for one in self.ranges]
        for name in names:
            if names.count(name) > 1:
                raise NoughtsError(f"{name} has two ranges. Give it one.")
            if name not in _PLACE.findall(self.text):
                raise NoughtsError(
                    f"{name} has a range, but no place. Write {{{name}}} where its value goes, "
                    f"as in 'codingame:./bot {{{name}}}'."
                )
        for name in _SURE_PLACE.findall(self.text):
            if name not in names:
                raise NoughtsError(f"{{{name}}} has no range. Add --range {name}=LOW:HIGH.")

    def filled(self, values: Values) -> str:
        """Put the values in their places. All the rest of the text stays as it is."""

        def fill(place: re.Match[str]) -> str:
            return as_text(values[place[1]]) if place[1] in values else place[0]

        return _PLACE.sub(fill, self.text)

    def values_at(self, point: Floats) -> Values:
        pairs = zip(self.ranges, point.tolist(), strict=True)
        return {one.name: one.rounded(value) for one, value in pairs}

    def space(self, start: Values) -> Space:
        return Space(
            start=np.array([float(start[one.name]) for one in self.ranges]),
            shifts=np.array([one.shift(FIRST_SHIFT) for one in self.ranges]),
            last_shifts=np.array([one.shift(LAST_SHIFT) for one in self.ranges]),
            lowest=np.array([one.low for one in self.ranges]),
            highest=np.array([one.high for one in self.ranges]),
        )

    def start(self, given: Sequence[str]) -> Values:
        """Read each `NAME=VALUE`. A number with none starts in the middle of its range."""
        ranges = {one.name: one for one in self.ranges}
        values = {name: one.rounded((one.low + one.high) / 2) for name, one in ranges.items()}
        for text in given:
            name, _, number = text.partition("=")
            if name not in ranges:
                raise NoughtsError(f"--start {text!r} names no range. Write it as in c=1.4.")
            one = ranges[name]
            value = _number(number, f"--start {text!r}")
            if not one.low <= value <= one.high:
                raise NoughtsError(f"--start {text!r} lies outside its range. Widen the range.")
            if one.is_whole and not value.is_integer():
                raise NoughtsError(
                    f"--start {text!r} is a fraction, but its range is of whole numbers. "
                    f"Write --range {name}={one.low:.1f}:{one.high:.1f}."
                )
            values[name] = round(value) if one.is_whole else value
        return values
