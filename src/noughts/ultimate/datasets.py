"""Games that an agent plays against itself, and their positions as rows."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from noughts.core.games import Outcome, random_opening
from noughts.core.parallel import checkpoint, ordered_map
from noughts.core.players import Player
from noughts.core.seeds import derive, generator
from noughts.ultimate.grid import GRID, MOVE_OF_TEXT
from noughts.ultimate.position import Ultimate
from noughts.ultimate.rules import MOVES
from noughts.ultimate.settings import UltimateDataset

_SYMBOLS = np.frombuffer(b".xo", dtype=np.uint8)
_WINNERS: dict[Outcome, int] = {"draw": 0, "x": 1, "o": 2}


@dataclass(frozen=True)
class PlayedGame:
    index: int
    moves: tuple[str, ...]
    result: Outcome
    forced: list[int]
    """The forced board before each move that the agent chose, which are the last of `moves`."""


def play_games(
    new_player: Callable[[int], Player], settings: UltimateDataset, seed: int
) -> Iterator[PlayedGame]:
    play = functools.partial(_play_game, new_player, settings, seed)
    return ordered_map(play, range(settings.games))


def _play_game(
    new_player: Callable[[int], Player], settings: UltimateDataset, seed: int, index: int
) -> PlayedGame:
    luck = generator(seed, "dataset opening", index)
    opening, position = random_opening(Ultimate.start(settings.game), settings.opening_plies, luck)
    player, moves, forced = new_player(derive(seed, "dataset player", index)), list(opening), []
    while position.result is None:
        checkpoint()
        forced.append(position.forced)
        moves.append(player.choose(position, None))
        position = position.play(moves[-1])
    return PlayedGame(index, tuple(moves), position.result, forced)


def to_rows(games: list[PlayedGame]) -> pd.DataFrame:
    """A row for each chosen move. `forced` is 9 for anywhere, and `winner` is 0 for a draw."""
    rows = []
    for game in games:
        board = bytearray(b"." * MOVES)
        opening = len(game.moves) - len(game.forced)
        for ply, move in enumerate(game.moves):
            if ply >= opening:
                forced, winner = game.forced[ply - opening], _WINNERS[game.result]
                rows.append((game.index, ply, board.decode(), forced, 1 + ply % 2, move, winner))
            board[9 * int(move[0]) + int(move[1])] = _SYMBOLS[1 + ply % 2]
    columns = ["game", "ply", "board", "forced", "mover", "move", "winner"]
    return pd.DataFrame(rows, columns=columns)


def marks_of(rows: pd.DataFrame) -> NDArray[np.uint8]:
    """(rows, 81): 0 (empty), 1 (X) or 2 (O), in the order of the moves."""
    symbols = np.frombuffer("".join(rows["board"]).encode(), dtype=np.uint8).reshape(-1, MOVES)
    marks = np.zeros_like(symbols)
    for mark in (1, 2):
        marks[symbols[:, np.argsort(GRID.ravel())] == _SYMBOLS[mark]] = mark
    return marks


def moves_of(rows: pd.DataFrame) -> NDArray[np.int64]:
    return np.asarray(rows["move"].map(MOVE_OF_TEXT), dtype=np.int64)
