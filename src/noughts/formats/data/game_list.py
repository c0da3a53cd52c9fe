"""Reads the `games` format, which `formats/games.py` writes."""

import csv
import functools
import json
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import numpy as np

from noughts.core.errors import NoughtsError
from noughts.core.games import Game
from noughts.formats.data.board_tables import UNFINISHED
from noughts.formats.data.findings import Findings
from noughts.formats.data.played import MAX_MOVES, Games
from noughts.formats.data.text import MAX_TITLES, Line, numbered_lines
from noughts.ultimate.grid import MOVE_OF_TEXT

_GAPS = str.maketrans(dict.fromkeys(",;|\"'\N{ZERO WIDTH NO-BREAK SPACE}", " "))
_WINNERS = {None: UNFINISHED, "x": 1, "o": 2, "draw": 0}
_CELLS = {str(cell): cell for cell in range(9)}
# A spreadsheet turns the move 03 into 3.
_SQUARES = MOVE_OF_TEXT | {str(column): MOVE_OF_TEXT[f"0{column}"] for column in range(9)}
_DECODER = json.JSONDecoder()


def split_game(line: str) -> tuple[list[str], dict[str, Any]]:
    """A line's moves and tags. Raises ValueError for tags that are not JSON."""
    moves, _, comment = line.partition("#")
    if moves.replace(" ", "").isdecimal():
        return moves.split(), _tags(comment)
    if comment.lstrip().startswith('{""'):
        # A spreadsheet has quoted the line, and doubled the quotes inside it.
        comment = ",".join(next(csv.reader([line]))).partition("#")[2]
    return [word.removesuffix(".0") for word in moves.translate(_GAPS).split()], _tags(comment)


def _has_index(sample: Sequence[Line]) -> bool:
    """Whether lines start with their row number, as pandas writes them under a header like ,0,1."""
    firsts = [re.split(r"[,;\t]", line)[0] for _, line in sample]
    counting = len(firsts) > 1 and firsts[1:] == list(map(str, range(len(firsts) - 1)))
    return counting and not firsts[0]


def _without_index(lines: Iterable[Line]) -> Iterator[Line]:
    return ((number, re.sub(r"^\d+", "", line)) for number, line in islice(lines, 1, None))


@functools.lru_cache(1024)
def _tags(comment: str) -> dict[str, Any]:
    """Remembered, since most games of a file have the same few."""
    if not comment.lstrip().startswith("{"):
        return {}
    try:
        tags = _DECODER.raw_decode(comment.lstrip())[0]
    except RecursionError:
        raise ValueError from None
    return {key.lower(): value for key, value in tags.items()}


def looks_like_games(sample: Sequence[Line]) -> tuple[float, Game | None]:
    """The share of the lines that are games, counting from the first, and the game they name."""
    fit, named = [], Counter[Game]()
    for _, line in _without_index(sample) if _has_index(sample) else sample:
        try:
            words, tags = split_game(line)
        except ValueError:
            words, tags = line.partition("#")[0].split(), {}
        game = str(tags.get("game")).lower()
        named.update(known for known in get_args(Game) if known == game)
        if words or game in get_args(Game):
            fit.append(game in get_args(Game) or _are_moves(words))
    share = sum(fit) / (len(fit) - fit.index(True)) if any(fit) else 0.0
    return share, named.most_common(1)[0][0] if named else None


def _are_moves(words: list[str]) -> bool:
    if not all(re.fullmatch(r"[0-9]{1,2}", word) for word in words):
        return False
    if _are_ultimate_moves(words):
        return True
    # Nine cells of a board are no game.
    return len(words) < 9 or (len(words) <= 12 and len(set(words)) > 3)


def _are_ultimate_moves(words: list[str]) -> bool:
    return 2 * sum(len(word) == 2 for word in words) > len(words)


def read_games(path: Path, sample: Sequence[Line], game: Game | None, findings: Findings) -> Games:
    known, lines_of_games = game or looks_like_games(sample)[1], numbered_lines(path)
    if _has_index(sample):
        sample, lines_of_games = list(_without_index(sample)), _without_index(lines_of_games)
    words = [
        word for _, line in sample for word in re.findall(r"(?<![.\d])\d+", line.partition("#")[0])
    ]
    game = known or ("ultimate" if _are_ultimate_moves(words) else "tictactoe")
    notation = _CELLS if game == "tictactoe" else _SQUARES
    moves, facts = bytearray(), array("q")
    for number, line in lines_of_games:
        try:
            words, tags = split_game(line)
            played = bytes(map(notation.__getitem__, words))
        except ValueError:
            findings.problem(number, "its tags are not valid JSON")
        except KeyError as error:
            is_prose = any(re.search(r"[^\W\d]{2}", word) for word in words)
            if facts or number > MAX_TITLES or not is_prose:
                findings.problem(number, f"{error.args[0][:20]!r} is not a move of {game}")
            else:
                findings.note(number, "skipped as a title or a header")
        else:
            if (words or tags) and (claim := _claim(tags, game, number, findings)) is not None:
                moves += played
                facts.extend((len(played), number, claim, bool(tags.get("forfeit"))))
        if len(moves) > MAX_MOVES:
            raise NoughtsError(f"{path} has over {MAX_MOVES:,} moves. Split it.")
    lengths, lines, claimed, forfeited = np.array(facts, dtype=np.int64).reshape(-1, 4).T.copy()
    all_moves = np.frombuffer(moves, dtype=np.uint8)
    return Games(game, all_moves, lengths, lines, claimed, forfeited > 0, rules_assumed=not known)


def _claim(tags: dict[str, Any], game: Game, number: int, findings: Findings) -> int | None:
    """The winner that the tags name, or None if they are at fault."""
    result = tags.get("result")
    claim = _WINNERS.get(None if result is None else str(result).lower())
    if str(tags.get("game", game)).lower() != game:
        findings.problem(number, f"is tagged {str(tags['game'])[:20]!r}, among games of {game}")
        return None
    if claim is None:
        findings.problem(number, "its result should be x, o or draw")
    return claim
