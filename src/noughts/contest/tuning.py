"""Tunes the numbers in a bot's command line by SPSA, in games of the bot against itself."""

import functools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from noughts.agents.agent import Agent
from noughts.agents.terms import Terms
from noughts.evaluate.sampled.faults import Faults
from noughts.evaluate.sampled.match import MatchPlan, arrange, match_openings, workers_for
from noughts.evaluate.sampled.openings import Opening
from noughts.evaluate.sampled.referee import play_game
from noughts.evaluate.sampled.statistics import contests_result, half_points
from noughts.games.catalog import get_game
from noughts.games.game import Outcome
from noughts.games.record import GameRecord
from noughts.games.tree import Floats
from noughts.learn.search.spsa import Space, settled, steps_needed, steps_of_spsa
from noughts.parallel.threads import ordered_map
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice, progress
from noughts.support.seeds import derive, generator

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


class Tuned(NamedTuple):
    values: Values
    games: int
    notes: list[str]


def tune(
    template: Template,
    start: Values,
    load: Callable[[str], Agent],
    terms: Terms,
    seed: int,
    workers: int | None,
) -> Tuned:
    """Play `terms.games` games, and return the values that they lead to.

    `load` makes the agent that a text names.
    """
    space = template.space(start)
    # A value that the agent refuses is found now, and not an hour into the games.
    for corner in (space.lowest, space.highest):
        load(template.filled(template.values_at(corner))).unload()
    with ExitStack() as stack:
        first = load(template.filled(start))
        stack.callback(first.unload)
        _, plan = arrange([first], terms, derive(seed, "tuning"))
    plan = plan.between(first, first)
    games = _Games(template, load, terms, plan, workers or workers_for(first, first, plan))

    # At this rate, chance alone moves a number by about one shift, however many games there are.
    # So a short run can still cross its range, and a long one settles more finely.
    rate = 1 / math.sqrt(plan.pairs)
    openings = match_openings(get_game(first.game), plan)
    leads = functools.partial(games.leads, openings)
    steps = steps_of_spsa(space, plan.pairs, rate, generator(seed, "spsa"), leads)

    path: list[Floats] = []

    def status() -> str:
        return f"{describe(template.values_at(path[-1]))} after {games.played:,} games"

    try:
        for point in progress(steps, "Tuning", steps_needed(plan.pairs), status):
            path.append(point)
    except KeyboardInterrupt:
        if path:
            notice(f"Stopped at {status()}, unconfirmed. --start goes on from there.")
        raise
    return Tuned(template.values_at(settled(path)), games.played, plan.notes() + games.notes())


class _Pair(NamedTuple):
    plus: Agent
    minus: Agent
    opening: Opening
    seed: int


class _Games:
    """Plays the pairs of games that SPSA asks for, and counts what goes wrong in them."""

    def __init__(
        self,
        template: Template,
        load: Callable[[str], Agent],
        terms: Terms,
        plan: MatchPlan,
        workers: int | None,
    ) -> None:
        self.played = 0
        self._forfeited = 0
        self._with_late_moves = 0
        self._template = template
        self._load = load
        self._terms = terms
        self._plan = plan
        self._workers = workers
        self._faults = Faults()

    def leads(self, openings: Iterator[Opening], plus: Floats, minus: Floats) -> list[int]:
        """Play each point of `plus` against its opposite, and return its wins less its losses."""
        with ExitStack() as stack:
            pairs = []
            for index, opening in enumerate(islice(openings, len(plus))):
                sides = self._agent(plus[index], stack), self._agent(minus[index], stack)
                pairs.append(_Pair(*sides, opening, derive(self._plan.seed, self.played, index)))
            results = list(ordered_map(functools.partial(_play, self._plan), pairs, self._workers))

        leads = []
        for as_x, as_o in results:
            self._count(as_x)
            self._count(as_o)
            leads.append(half_points(_result(as_x), "x") + half_points(_result(as_o), "o") - 2)
        # A crash at some values is something to learn from, but a crash at all of them is not.
        if self._forfeited == self.played and not any(leads):
            raise self._faults.nothing_to_score()
        return leads

    def notes(self) -> list[str]:
        notes = []
        if self._forfeited:
            notes.append(f"{self._forfeited:,} of the tuning games were lost by forfeit.")
        if self._with_late_moves:
            notes.append(
                f"{self._with_late_moves:,} of the tuning games had late moves, which the contest "
                "would have forfeited. Where only one side was late, it was counted as the loser."
            )
        return notes

    def _agent(self, point: Floats, stack: ExitStack) -> Agent:
        agent = self._load(self._template.filled(self._template.values_at(point)))
        stack.callback(agent.unload)
        return agent.under(self._terms)

    def _count(self, game: GameRecord) -> None:
        # Each game has players of its own, so only the first fault of each kind is shown.
        if (game.forfeit and not self._forfeited) or (game.late and not self._with_late_moves):
            self._faults.announce(game)
        self.played += 1
        self._forfeited += bool(game.forfeit)
        self._with_late_moves += bool(game.late)


def _play(plan: MatchPlan, pair: _Pair) -> tuple[GameRecord, GameRecord]:
    """Play the opening with `plus` as X, and then with `plus` as O."""
    return (
        play_game(pair.plus, pair.minus, pair.opening, plan.control, derive(pair.seed, "x")),
        play_game(pair.minus, pair.plus, pair.opening, plan.control, derive(pair.seed, "o")),
    )


def _result(game: GameRecord) -> Outcome | None:
    """Return the result to learn from. A side must not gain by being the only one that is late."""
    one_side_was_late = len(game.late or {}) == 1
    return contests_result(game) if one_side_was_late else game.result
