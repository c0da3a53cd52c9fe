"""A match: varied openings, each played from both seats."""

import functools
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from noughts.arena.referee import Entrant, play_game
from noughts.arena.statistics import Sprt, Tally
from noughts.core.clock import TimeControl
from noughts.core.games import Position, random_opening
from noughts.core.parallel import default_workers, ordered_map
from noughts.core.progress import progress
from noughts.core.seeds import derive, generator
from noughts.formats.games import GameRecord

# After this many repeats in a row, the openings are taken to be used up, and come round again.
PATIENCE = 200


@dataclass(frozen=True)
class MatchPlan:
    start: Position
    pairs: int
    opening_plies: int
    seed: int
    control: TimeControl | None = None
    sprt: Sprt | None = None
    workers: int | None = None
    is_fair: Callable[[Position], bool] | None = None
    """Whether an opening may be used, for games in which a random one is often lost."""


def play_match(
    a: Entrant, b: Entrant, plan: MatchPlan, keep: Callable[[GameRecord], object]
) -> Tally:
    """Plays the match, handing each game to `keep` in an order that no timing affects."""
    tally = Tally()
    tasks = zip(range(plan.pairs), openings(plan), strict=False)
    play = functools.partial(_play_pair, a, b, plan)
    # A clock is fair only on a machine that is warmed up and not shared, so timed games stay here.
    workers = plan.workers or (default_workers() if plan.control else None)
    with closing(ordered_map(play, tasks, workers)) as pairs:
        for pair in progress(pairs, "Playing", plan.pairs):
            tally.add(*pair)
            for game in pair:
                keep(game)
            if plan.sprt and plan.sprt.verdict(tally.sample):
                break
    return tally


def openings(plan: MatchPlan) -> Iterator[tuple[str, ...]]:
    """Random openings, none repeated until new ones are hard to find."""
    luck, used, repeats = generator(plan.seed, "openings"), set[tuple[str, ...]](), 0
    while True:
        opening, position = random_opening(plan.start, plan.opening_plies, luck)
        if position.result is not None or (plan.is_fair and not plan.is_fair(position)):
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
    a: Entrant, b: Entrant, plan: MatchPlan, task: tuple[int, tuple[str, ...]]
) -> tuple[GameRecord, GameRecord]:
    index, opening = task
    return (
        play_game(a, b, plan.start, opening, plan.control, derive(plan.seed, index, "a first")),
        play_game(b, a, plan.start, opening, plan.control, derive(plan.seed, index, "b first")),
    )
