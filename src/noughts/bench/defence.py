"""The stage that counts how often a submission loses as O, from the empty board.

Contest games start there, where X is far ahead. A match would hide the weak seat in its score.
"""

import functools
from collections import Counter
from pathlib import Path

from noughts.agents.clock import TimeControl
from noughts.agents.names import Spec
from noughts.evaluate.sampled.referee import play_game
from noughts.evaluate.sampled.saving import saving
from noughts.experiment.lookup import load
from noughts.games.registry import GameName
from noughts.parallel.threads import default_workers, ordered_map
from noughts.support.files import write_json
from noughts.support.intervals import binomial_interval
from noughts.support.progress import progress

GAME: GameName = "ultimate-count"
# Each submission keeps to the time that it was built with, so the referee allows more.
CONTROL = TimeControl(per_move=1.0, bank=0)


def measure_defence(o: str, x: str, games: int, folder: Path) -> None:
    """Play two built submissions, and save their games and a count of O's results."""
    first, second = (load(Spec.parse(f"codingame:{program}"), GAME, None) for program in (x, o))
    play = functools.partial(play_game, first, second, (), CONTROL)
    records = []
    with saving([folder / "games.txt"]) as saver:
        results = ordered_map(play, range(games), default_workers(), saver.at_once)
        for game in progress(results, "Playing", games):
            saver.in_order(game)
            records.append(game)

    # A game that is played again says nothing new.
    distinct = Counter({game.moves: game.result for game in records}.values())
    low, high = binomial_interval(distinct["x"], distinct.total())
    figures = {
        "distinct_games": distinct.total(),
        "wins": distinct["o"],
        "draws": distinct["draw"],
        "losses": distinct["x"],
        "loss_rate_low": low,
        "loss_rate_high": high,
        "forfeits": sum(game.forfeit is not None for game in records),
    }
    write_json(folder / "results.json", figures)
