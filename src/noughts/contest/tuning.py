"""Tunes the numbers in a bot's command line by SPSA, in games of the bot against itself."""

import functools
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import islice
from typing import Any, NamedTuple

from scipy.stats import binomtest

from noughts.agents.agent import Agent
from noughts.agents.terms import Terms
from noughts.contest.template import Template, Values, describe
from noughts.evaluate.sampled.faults import Faults
from noughts.evaluate.sampled.match import MatchPlan, arrange, match_openings, workers_for
from noughts.evaluate.sampled.openings import Opening
from noughts.evaluate.sampled.referee import play_game
from noughts.evaluate.sampled.statistics import contests_result, half_points
from noughts.games.catalog import get_game
from noughts.games.game import Outcome
from noughts.games.record import GameRecord
from noughts.games.tree import Floats
from noughts.learn.search.spsa import settled, steps_needed, steps_of_spsa
from noughts.parallel.threads import ordered_map
from noughts.support.intervals import ALPHA
from noughts.support.progress import notice, progress
from noughts.support.seeds import derive, generator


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


def verdict(report: dict[str, Any]) -> str:
    """Judge the tuned values by the report of their match against the start."""
    if report["score_high"] < 0.5:
        return "worse"
    if _owes_its_score_to_late_moves(report):
        return "late"
    return "better" if report["score_low"] > 0.5 else "unclear"


def _owes_its_score_to_late_moves(report: dict[str, Any]) -> bool:
    """Return whether A loses by the contest's rules, and is late more often than by chance."""
    late_games = report.get("late_games_a", 0)
    if not late_games or report["contest_score"] > 0.5:
        return False
    # A busy machine holds up both sides alike.
    test = binomtest(late_games, late_games + report["late_games_b"], alternative="greater")
    return bool(test.pvalue < ALPHA)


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
