"""A match: varied openings, each played from both seats."""

import functools
import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice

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
from noughts.evaluate.sampled.statistics import SPRT_BOUND, Sprt, Tally
from noughts.games.catalog import get_game
from noughts.games.game import Game
from noughts.games.record import GameRecord
from noughts.parallel.threads import default_workers, ordered_map
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice, progress
from noughts.support.seeds import derive, generator
from noughts.support.text import for_a_terminal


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
    announces_forfeits: bool = False
    """Whether each side's first forfeit is shown at once, so nobody waits for a broken match."""
    listed: tuple[Opening, ...] = ()
    """The openings to draw from, in place of random moves. The longest has `opening_plies`."""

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
        announces_forfeits=True,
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


def play_match(
    a: Agent, b: Agent, plan: MatchPlan, keep: Callable[[GameRecord], object] = lambda game: None
) -> Tally:
    """Play the match, and hand each game to `keep` in an order that no timing affects."""
    tally = Tally()
    tasks = enumerate(islice(_openings(get_game(a.game), plan), plan.pairs))
    play = functools.partial(_play_pair, a, b, plan)
    status = functools.partial(_standing, tally, plan.sprt) if plan.sprt else None
    have_forfeited: set[str] = set()

    with closing(ordered_map(play, tasks, _workers(a, b, plan))) as pairs:
        for pair in progress(pairs, "Playing", plan.pairs, status):
            tally.add(*pair)
            for game in pair:
                keep(game)
                loser = forfeiter(game)
                if plan.announces_forfeits and loser is not None and loser not in have_forfeited:
                    have_forfeited.add(loser)
                    notice(for_a_terminal(f"A forfeit: {loser} as {game.forfeit}"))
            if plan.sprt and plan.sprt.verdict(tally.sample):
                break
    return tally


def forfeiter(game: GameRecord) -> str | None:
    """Return the name of the player who forfeited the game, if one did."""
    if not game.forfeit:
        return None
    return game.o if game.result == "x" else game.x


def _workers(a: Agent, b: Agent, plan: MatchPlan) -> int | None:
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
    score = f"+{tally.wins} ={tally.draws} -{tally.losses}, score {tally.sample.score:.1%}"
    ratio = sprt.log_likelihood_ratio(tally.sample)
    return f"{score}, LLR {ratio:+.2f} (stops at ±{SPRT_BOUND:.2f})"


def _openings(game: Game, plan: MatchPlan) -> Iterator[Opening]:
    rng = generator(plan.seed, "openings")
    if plan.listed and plan.opening_plies:
        return shuffled_openings(plan.listed, rng)
    return random_openings(game, plan.opening_plies, rng)


def _play_pair(
    a: Agent, b: Agent, plan: MatchPlan, task: tuple[int, Opening]
) -> tuple[GameRecord, GameRecord]:
    """Play one opening twice: with A as X, and then with B as X."""
    index, opening = task
    return (
        play_game(a, b, opening, plan.control, derive(plan.seed, index, "a first")),
        play_game(b, a, opening, plan.control, derive(plan.seed, index, "b first")),
    )
