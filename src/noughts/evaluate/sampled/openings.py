"""Lists of openings: files with the moves of one on each line."""

import re
from pathlib import Path

from noughts.datasets.readers.text import open_text
from noughts.games.game import Game
from noughts.support.errors import NoughtsError

Opening = tuple[str, ...]
MAX_BYTES = 10**6


def balanced_file(game: str) -> Path:
    return Path(__file__).with_name("balanced") / f"{game}.txt"


def listed_openings(choice: str, game: Game) -> tuple[Opening, ...]:
    """None where they are to be drawn at random. In a solved game, those are balanced already."""
    if choice == "random" or (choice == "balanced" and game.solved):
        return ()
    file = balanced_file(game.name) if choice == "balanced" else Path(choice)
    if not file.is_file():
        raise NoughtsError(f"{file} is no file. Openings are `random`, `balanced` or a file.")
    with open_text(file, MAX_BYTES) as text:
        lines = list(text)
    openings = []
    for number, line in enumerate(lines, start=1):
        position, moves = game.start, tuple(re.findall(r'[^\s,;"]+', line.partition("#")[0]))
        try:
            for move in moves:
                position = position.play(move)
        except NoughtsError as error:
            raise NoughtsError(f"{file}, line {number}: {error}") from None
        if position.result is not None:
            raise NoughtsError(f"{file}, line {number}: this game is over, so it is no opening.")
        openings += [moves] if moves else []
    if not openings:
        raise NoughtsError(f"{file} has no opening. Write one on each line, as its moves.")
    return tuple(dict.fromkeys(openings))
