"""A match: varied openings, each played from both seats."""

import functools
import gc
import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from noughts.agents.agent import Agent
from noughts.agents.clock import TimeControl
from noughts.agents.terms import Terms
from noughts.evaluate.sampled.openings import (
    Opening,
    listed_openings,
    random_openings,
    shuffled_openings,
)
from noughts.evaluate.sampled.referee import play_game
from noughts.evaluate.sampled.statistics import Sprt, Tally
from noughts.games.catalog import get_game
from noughts.games.game import Game, Seat
from noughts.games.record import GameRecord
from noughts.parallel.threads import default_workers, ordered_map
from noughts.support.errors import NoughtsError
from noughts.support.progress import progress
from noughts.support.seeds import derive, generator

# A match is given up once this many games have all been forfeited, and not all by one player.
GAMES_TO_GIVE_UP = 10
LONGEST_NAME_IN_A_LOG = 40

Keep = Callable[[GameRecord], object]
Pairs = Mapping[int, Mapping[Seat, GameRecord]]
"""The games of a match, by the number of their pair and then by A's seat."""


@dataclass(frozen=True)
class MatchPlan:
    """All that decides a match, apart from its two players."""

    pairs: int
    """How many openings to play, each from both seats. With an SPRT, it is the most to play."""
    opening_plies: int
    seed: int
    control: TimeControl | None = None
    sprt: Sprt | None = None
    workers: int | None = None
    without_openings: frozenset[str] = frozenset()
    """The names of the programs on which no opening can be forced."""
    listed: tuple[Opening, ...] = ()
    """The openings to draw from, in place of random moves. The longest has `opening_plies`."""
    logs: Path | None = None
    """A folder for the standard error of each program in each game."""

    def between(self, a: Agent, b: Agent) -> "MatchPlan":
        """Return the plan for these two, which has no openings if either can't take them."""
        if a.name in self.without_openings or b.name in self.without_openings:
            return replace(self, opening_plies=0)
        return self

    def notes(self) -> list[str]:
        """Return what a report should say about how the games were played."""
        return [
            f"{name} ignores the list of moves on offer, so its games began from the empty board."
            for name in sorted(self.without_openings)
        ]


def arrange(agents: Sequence[Agent], terms: Terms, seed: int) -> tuple[list[Agent], MatchPlan]:
    """Get the agents ready to meet on those terms. Return them, and the plan of their matches."""
    game = get_game(agents[0].game)
    players = [agent.under(terms) for agent in agents]

    plies = game.opening_plies if terms.opening_plies is None else terms.opening_plies
    if plies > game.max_opening_plies:
        raise NoughtsError(f"An opening of {game.name} has at most {game.max_opening_plies} plies.")
    listed = listed_openings(terms.openings, game)
    if listed:
        plies = max(len(opening) for opening in listed)

    control = _time_control(players, terms)
    without_openings = []
    if control:
        for player in players:
            player.warm_up()
        # Otherwise a full garbage collection walks all that numba has loaded, on a player's time.
        gc.freeze()
        if plies:
            clock = control.start()
            without_openings = [one.name for one in players if not one.takes_openings(clock)]

    plan = MatchPlan(
        pairs=(terms.games + 1) // 2,
        opening_plies=plies,
        seed=seed,
        control=control,
        without_openings=frozenset(without_openings),
        listed=listed,
    )
    return players, plan


def _time_control(agents: Sequence[Agent], terms: Terms) -> TimeControl | None:
    if terms.move_time is not None:
        return TimeControl(terms.move_time / 1000, (terms.time_bank or 0) / 1000)
    # An outside program always plays on a clock: by default, that of its contest.
    for agent in agents:
        if agent.time_control:
            return agent.time_control
    return None


class _Fixture(NamedTuple):
    """A game that is to be played."""

    pair: int
    opening: Opening
    seat_of_a: Seat


def play_match(
    a: Agent,
    b: Agent,
    plan: MatchPlan,
    keep: Keep = lambda game: None,
    keep_at_once: Keep = lambda game: None,
    saved: Pairs | None = None,
) -> Tally:
    """Play the games of the match that are not among the `saved`, and count them all.

    `keep_at_once` gets each new game the moment that it ends, on any thread. `keep` gets it later,
    in an order that no timing affects.
    """
    saved = saved or {}
    tally = Tally()
    # A sequential test stops where it did before, though games that ran beside its last were saved.
    for games in saved.values():
        if len(games) == 2:
            tally.add(games["x"], games["o"])
            if plan.sprt and _is_over(tally, plan):
                break
    if _is_over(tally, plan):
        return tally
    unfinished = {pair: dict(games) for pair, games in saved.items() if len(games) == 1}
    missing = 2 * max(plan.pairs, len(saved)) - sum(map(len, saved.values()))
    fixtures = _fixtures(get_game(a.game), plan, saved)
    play = functools.partial(_play, a, b, plan)
    status = functools.partial(_standing, tally, plan.sprt) if plan.sprt else None

    results = ordered_map(play, fixtures, workers_for(a, b, plan), lambda one: keep_at_once(one[1]))
    with closing(results):
        for fixture, game in progress(results, "Playing", missing, status):
            keep(game)
            pair = unfinished.setdefault(fixture.pair, {})
            pair[fixture.seat_of_a] = game
            if len(pair) == 2:
                del unfinished[fixture.pair]
                tally.add(pair["x"], pair["o"])
                if _is_over(tally, plan):
                    break
    return tally


def tally_of(pairs: Pairs) -> Tally:
    """Count the pairs of which both games are there."""
    tally = Tally()
    for games in pairs.values():
        if len(games) == 2:
            tally.add(games["x"], games["o"])
    return tally


def _is_over(tally: Tally, plan: MatchPlan) -> bool:
    """Return whether more games would be wasted."""
    if tally.is_void:
        return tally.games >= GAMES_TO_GIVE_UP
    return bool(plan.sprt and tally.games and plan.sprt.verdict(tally.sample))


def _fixtures(game: Game, plan: MatchPlan, saved: Pairs) -> Iterator[_Fixture]:
    """Yield the other game of each saved pair that has only one, and then the missing pairs."""
    for pair, games in saved.items():
        if len(games) == 1:
            ((seat, played),) = games.items()
            opening = played.moves[: played.opening_plies or 0]
            yield _Fixture(pair, opening, "o" if seat == "x" else "x")

    numbered = enumerate(match_openings(game, plan), start=1)
    missing = ((pair, opening) for pair, opening in numbered if pair not in saved)
    for pair, opening in islice(missing, max(plan.pairs - len(saved), 0)):
        yield _Fixture(pair, opening, "x")
        yield _Fixture(pair, opening, "o")


def workers_for(a: Agent, b: Agent, plan: MatchPlan) -> int | None:
    """Return how many threads play the games, or None if they may go to a cluster."""
    required = a.workers or b.workers or plan.workers
    if required:
        return required
    # A clock is fair only on a machine that is warmed up and not shared, so timed games stay here.
    if plan.control or a.time_control:
        return default_workers()
    return None


def _standing(tally: Tally, sprt: Sprt) -> str:
    """Describe a sequential test that is under way, in one line."""
    if not tally.games:
        return ""
    lower, upper = sprt.bounds
    score = f"+{tally.wins} ={tally.draws} -{tally.losses}, score {tally.sample.score:.1%}"
    ratio = sprt.log_likelihood_ratio(tally.sample)
    return f"{score}, LLR {ratio:+z.2f} (stops at {lower:+.2f} or {upper:+.2f})"


def match_openings(game: Game, plan: MatchPlan) -> Iterator[Opening]:
    """Yield the opening of each pair, without end."""
    rng = generator(plan.seed, "openings")
    if plan.listed and plan.opening_plies:
        return shuffled_openings(plan.listed, rng)
    return random_openings(game, plan.opening_plies, rng)


def _play(a: Agent, b: Agent, plan: MatchPlan, fixture: _Fixture) -> tuple[_Fixture, GameRecord]:
    a_is_first = fixture.seat_of_a == "x"
    x, o = (a, b) if a_is_first else (b, a)
    seed = derive(plan.seed, fixture.pair - 1, "a first" if a_is_first else "b first")
    logs: dict[Seat, Path] = {}
    if plan.logs:
        number = 2 * fixture.pair - 1 if a_is_first else 2 * fixture.pair
        stem = f"{_for_a_file_name(x.name)}-vs-{_for_a_file_name(o.name)}.{number}"
        logs = {"x": plan.logs / f"{stem}.x.log", "o": plan.logs / f"{stem}.o.log"}
    game = play_game(x, o, fixture.opening, plan.control, seed, logs)
    return fixture, replace(game, pair=fixture.pair)


def _for_a_file_name(name: str) -> str:
    """Keep a plain name. Any other loses its odd characters, and a hash then keeps it distinct."""
    plain = re.sub(r"[^A-Za-z0-9_.]+", "_", name).strip("._")[:LONGEST_NAME_IN_A_LOG]
    if plain == name:
        return name
    return f"{plain}_{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"
