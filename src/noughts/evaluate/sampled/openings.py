"""The openings of a match: random moves, or lines from a file with the moves of one on each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from noughts.datasets.readers.findings import Findings, refuse_problems
from noughts.datasets.readers.game_list import written_games
from noughts.datasets.readers.head import open_table
from noughts.datasets.readers.notation import digits_of
from noughts.datasets.readers.options import ReadOptions
from noughts.games.game import Game, Position, random_opening
from noughts.search.minimax import solve
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice

Opening = tuple[str, ...]
MAX_BYTES = 10**6
# After this many repeats in a row, the openings are taken to be used up, and come round again.
PATIENCE = 200


def balanced_file(game: str) -> Path:
    """Return where the library keeps the game's openings that leave neither side ahead."""
    return Path(__file__).with_name("balanced") / f"{game}.txt"


def listed_openings(choice: str, game: Game) -> tuple[Opening, ...]:
    """Read the openings that a user chose: `random`, `balanced` or a file.

    The list is empty if they are to be drawn at random. In a solved game, random openings are
    balanced already.
    """
    if choice == "random" or (choice == "balanced" and game.solved):
        return ()
    if choice == "balanced":
        if not balanced_file(game.name).is_file():
            raise NoughtsError(
                f"There is no list of balanced openings for {game.name}. Use `random` or a file."
            )
        return _read_openings(balanced_file(game.name), game)
    if not Path(choice).is_file():
        raise NoughtsError(f"{choice} is no file. Openings are `random`, `balanced` or a file.")
    return _read_openings(Path(choice), game)


def _read_openings(file: Path, game: Game) -> tuple[Opening, ...]:
    """Return the file's distinct openings, in its order."""
    table, findings = open_table(file, MAX_BYTES), Findings(file.name)
    findings.note(table.titles, "skipped as a title")
    openings = []
    for number, written, *_ in written_games(table, ReadOptions(), findings):
        # A spreadsheet turns the move 03 into 3.
        moves = tuple(move and move.zfill(len(game.moves[0])) for move in map(digits_of, written))
        if not moves:
            continue
        position = game.start
        try:
            for move in moves:
                position = position.play(move)
        except NoughtsError as error:
            raise NoughtsError(f"{file}, line {number}: {error}") from None
        if position.result is not None:
            raise NoughtsError(f"{file}, line {number}: this game is over, so it is no opening.")
        openings.append(moves)
    refuse_problems([findings], "")
    for sentence in findings.sentences():
        notice(sentence)
    if not openings:
        raise NoughtsError(f"{file} has no opening. Write one on each line, as its moves.")
    return tuple(dict.fromkeys(openings))


def shuffled_openings(listed: Sequence[Opening], rng: np.random.Generator) -> Iterator[Opening]:
    """Yield all the openings in a random order, again and again."""
    while True:
        for index in rng.permutation(len(listed)):
            yield listed[index]


def random_openings(game: Game, plies: int, rng: np.random.Generator) -> Iterator[Opening]:
    """Yield fair openings without end. None is repeated until new ones are hard to find."""
    used: set[Opening] = set()
    repeats = 0
    while True:
        opening, position = random_opening(game.start, plies, rng)
        if not _is_fair(game, position):
            continue
        if opening in used:
            repeats += 1
            if plies > 0 and repeats < PATIENCE:
                continue
            used.clear()
        used.add(opening)
        repeats = 0
        yield opening


def _is_fair(game: Game, position: Position) -> bool:
    """Return whether the game goes on, and neither side is known to have thrown anything away."""
    if position.result is not None:
        return False
    if not game.solved:
        return True
    value = solve(game.tree).value
    return bool(value[game.tree.rows[position.board]] == value[0])
