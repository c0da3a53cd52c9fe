"""An opening book from simulated games."""

import functools

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noughts.core.dice import Dice, new_dice
from noughts.core.games import play_all
from noughts.core.kernels import kernel
from noughts.core.parallel import checkpoint, ordered_map
from noughts.core.progress import progress
from noughts.core.records import Records, allocate
from noughts.core.seeds import derive
from noughts.core.store import Stored
from noughts.ultimate.grid import MOVE_IMAGES, MOVE_OF_TEXT, TEXT_OF_MOVE
from noughts.ultimate.playouts import play_out
from noughts.ultimate.position import Ultimate
from noughts.ultimate.rules import MOVES, Moves, State
from noughts.ultimate.settings import Book

GAMES_PER_CALL = 100_000


def random_results(position: Ultimate, games: int, *, smart: bool, seed: int) -> NDArray[np.int64]:
    """How many of that many playouts X wins, O wins and neither does."""
    results, dice = np.zeros(3, dtype=np.int64), new_dice(seed)
    spare, upcoming = allocate(State, 1), np.zeros(9, dtype=np.uint8)
    for done in range(0, games, GAMES_PER_CALL):
        checkpoint()
        batch = min(GAMES_PER_CALL, games - done)
        _tally(position.state, spare, upcoming, smart, batch, dice, results)
    return results


@kernel
def _tally(
    start: Records[State],
    spare: Records[State],
    upcoming: Moves,
    smart: bool,
    games: int,
    dice: Dice,
    results: NDArray[np.int64],
) -> None:
    for _ in range(games):
        spare[0] = start[0]
        play_out(spare[0], smart, dice, upcoming)
        results[spare[0].result] += 1


def simulate_lines(settings: Book, seed: int) -> pd.DataFrame:
    """A row for each of the 15 first moves that differ, alone and with each reply to it."""
    start = Ultimate.start(settings.game)
    firsts = [TEXT_OF_MOVE[move] for move in np.unique(MOVE_IMAGES.min(axis=0))]
    lines = [(first, reply) for first in firsts for reply in ["", *start.play(first).legal]]
    simulate = functools.partial(_simulate_line, settings, seed)
    shares = list(progress(ordered_map(simulate, lines), "Simulating", len(lines)))
    table = pd.DataFrame(lines, columns=["first", "reply"])
    table[["x_wins", "o_wins", "draws"]] = np.array(shares)
    return table.assign(x_score=table["x_wins"] + table["draws"] / 2)


def _simulate_line(settings: Book, seed: int, line: tuple[str, str]) -> NDArray[np.float64]:
    position = play_all(Ultimate.start(settings.game), " ".join(line))
    smart, seed = settings.playout == "smart", derive(seed, "book", *line)
    return random_results(position, settings.games, smart=smart, seed=seed) / settings.games


def best_first_move(lines: pd.DataFrame) -> pd.Series:
    return lines[lines["reply"] == ""].sort_values("x_score", kind="stable").iloc[-1]


def compile_book(lines: pd.DataFrame, settings: Book) -> Stored:
    """The best line after each first move, carried to all 81 by symmetry."""
    replies = np.zeros(MOVES, dtype=np.uint8)
    best = (
        lines[lines["reply"] != ""].sort_values("x_score", kind="stable").groupby("first").head(1)
    )
    for first, reply in zip(best["first"], best["reply"], strict=True):
        for images in MOVE_IMAGES:
            replies[images[MOVE_OF_TEXT[first]]] = images[MOVE_OF_TEXT[reply]]
    first_move = np.array(MOVE_OF_TEXT[best_first_move(lines)["first"]], dtype=np.uint8)
    return Stored(
        "book", settings.game, {}, {"book_first_move": first_move, "book_replies": replies}
    )
