"""A match: varied openings, each played from both seats."""

import functools
import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from noughts.agents.agent import Agent
from noughts.agents.clock import TimeControl
from noughts.agents.terms import Terms
from noughts.evaluate.sampled.openings import Opening, listed_openings
from noughts.evaluate.sampled.referee import play_game
from noughts.evaluate.sampled.statistics import SPRT_BOUND, Sprt, Tally
from noughts.games.game import Game, get_game, random_opening
from noughts.games.record import GameRecord
from noughts.parallel.threads import default_workers, ordered_map
from noughts.search.minimax import solve
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice, progress
from noughts.support.seeds import derive, generator
from noughts.support.text import for_a_terminal

# After this many repeats in a row, the openings are taken to be used up, and come round again.
PATIENCE = 200


@dataclass(frozen=True)
class MatchPlan:
    pairs: int
    opening_plies: int
    seed: int
    control: TimeControl | None = None
    sprt: Sprt | None = None
    workers: int | None = None
    without_openings: frozenset[str] = frozenset()
    """The programs on which no opening can be forced."""
    announces_forfeits: bool = False
    """Whether each side's first is told at once, so that nobody waits for a broken match."""
    listed: tuple[Opening, ...] = ()
    """The openings to draw from, in place of random moves. The longest has `opening_plies`."""

    def between(self, a: Agent, b: Agent) -> "MatchPlan":
        return replace(self, opening_plies=0) if {a.name, b.name} & self.without_openings else self

    def notes(self) -> list[str]:
        return [
            f"{name} ignores the list of moves on offer, so its games began from the empty board."
            for name in sorted(self.without_openings)
        ]


def arrange(agents: Sequence[Agent], terms: Terms, seed: int) -> tuple[list[Agent], MatchPlan]:
    """Gets the agents ready to meet on those terms."""
    game, agents = get_game(agents[0].game), [agent.under(terms) for agent in agents]
    plies = game.opening_plies if terms.opening_plies is None else terms.opening_plies
    if plies > game.max_opening_plies:
        raise NoughtsError(f"An opening of {game.name} has at most {game.max_opening_plies} plies.")
    listed = listed_openings(terms.openings, game)
    plies = max(map(len, listed), default=plies)
    # An outside program always plays on a clock: by default, that of its contest.
    control = next(filter(None, (agent.time_control for agent in agents)), None)
    if terms.move_time is not None:
        control = TimeControl(terms.move_time / 1000, (terms.time_bank or 0) / 1000)
    refusing = []
    if control:
        for agent in agents:
            agent.warm_up()
        # Otherwise a full garbage collection walks all that numba has loaded, on a player's time.
        gc.freeze()
        refusing = [a.name for a in agents if plies and not a.takes_openings(control.start())]
    pairs = (terms.games + 1) // 2
    plan = MatchPlan(pairs, plies, seed, control, without_openings=frozenset(refusing))
    return agents, replace(plan, announces_forfeits=True, listed=listed)


def play_match(
    a: Agent, b: Agent, plan: MatchPlan, keep: Callable[[GameRecord], object] = lambda game: None
) -> Tally:
    """Plays the match, handing each game to `keep` in an order that no timing affects."""
    tally = Tally()
    tasks = zip(range(plan.pairs), openings(get_game(a.game), plan), strict=False)
    play = functools.partial(_play_pair, a, b, plan)
    # A clock is fair only on a machine that is warmed up and not shared, so timed games stay here.
    workers = plan.workers or (default_workers() if plan.control or a.time_control else None)
    workers = a.workers or b.workers or workers
    status = functools.partial(_standing, tally, plan.sprt) if plan.sprt else None
    unannounced = {a.name, b.name} if plan.announces_forfeits else set()
    with closing(ordered_map(play, tasks, workers)) as pairs:
        for pair in progress(pairs, "Playing", plan.pairs, status):
            tally.add(*pair)
            for game in pair:
                keep(game)
                if (
                    game.forfeit
                    and (loser := game.o if game.result == "x" else game.x) in unannounced
                ):
                    unannounced.remove(loser)
                    notice(for_a_terminal(f"A forfeit: {loser} as {game.forfeit}"))
            if plan.sprt and plan.sprt.verdict(tally.sample):
                break
    return tally


def _standing(tally: Tally, sprt: Sprt) -> str:
    score = f"+{tally.wins} ={tally.draws} -{tally.losses}, score {tally.sample.score:.1%}"
    return (
        f"{score}, LLR {sprt.log_likelihood_ratio(tally.sample):+.2f} (stops at ±{SPRT_BOUND:.2f})"
    )


def openings(game: Game, plan: MatchPlan) -> Iterator[Opening]:
    """None is repeated until new ones are hard to find, and no random one is known to be lost."""
    rng, used, repeats = generator(plan.seed, "openings"), set[Opening](), 0
    while plan.listed and plan.opening_plies:
        yield from (plan.listed[index] for index in rng.permutation(len(plan.listed)))
    while True:
        opening, position = random_opening(game.start, plan.opening_plies, rng)
        is_lost = game.solved and solve(game.tree).value[game.tree.rows[position.board]] != 0
        if is_lost or position.result is not None:
            continue
        if opening in used:
            repeats += 1
            if repeats < PATIENCE and opening:
                continue
            used.clear()
        used.add(opening)
        repeats = 0
        yield opening


def _play_pair(
    a: Agent, b: Agent, plan: MatchPlan, task: tuple[int, tuple[str, ...]]
) -> tuple[GameRecord, GameRecord]:
    index, opening = task
    return (
        play_game(a, b, opening, plan.control, derive(plan.seed, index, "a first")),
        play_game(b, a, opening, plan.control, derive(plan.seed, index, "b first")),
    )
