"""The reader of saved games: the `games` format, which `games/record.py` writes."""

import csv
import functools
import json
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from noughts.datasets.readers.board_tables import UNFINISHED
from noughts.datasets.readers.findings import Findings, refuse_problems
from noughts.datasets.readers.formats import ReadOptions
from noughts.datasets.readers.played import MAX_MOVES, Games
from noughts.datasets.readers.text import MAX_TITLES, Line, first_lines, numbered_lines
from noughts.games.record import GameRecord
from noughts.games.registry import GAMES, GameName
from noughts.games.ultimate.grid import MOVE_OF_TEXT, TEXT_OF_MOVE
from noughts.support.errors import NoughtsError

_GAPS = str.maketrans(dict.fromkeys(",;|\"'\N{ZERO WIDTH NO-BREAK SPACE}", " "))
_WINNERS = {None: UNFINISHED, "x": 1, "o": 2, "draw": 0}
# A last column of results. They are checked against the moves.
_RESULTS = {"x": "x", "o": "o", "win": "x", "loss": "o"} | dict.fromkeys(
    ["draw", "tie", "d"], "draw"
)
# A spreadsheet turns the move 03 into 3.
_SQUARES = MOVE_OF_TEXT | {str(column): MOVE_OF_TEXT[f"0{column}"] for column in range(9)}
_DECODER = json.JSONDecoder()


def _split_game(line: str) -> tuple[list[str], dict[str, Any]]:
    """A line's moves and tags. Raises ValueError for tags that are not JSON."""
    moves, _, comment = line.partition("#")
    if moves.replace(" ", "").isdecimal():
        return moves.split(), _tags(comment)
    if comment.lstrip().startswith('{""'):
        # A spreadsheet has quoted the line, and doubled the quotes inside it.
        comment = ",".join(next(csv.reader([line]))).partition("#")[2]
    words = [word.removesuffix(".0") for word in moves.translate(_GAPS).split() if word.strip("?-")]
    if len(words) > 1 and words[0].isdecimal() and words[-1].lower() in _RESULTS:
        return words[:-1], {"result": _RESULTS[words[-1].lower()]} | _tags(comment)
    return words, _tags(comment)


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
    tags = {key.lower(): value for key, value in tags.items() if value is not None}
    return tags | {key: str(tags[key]).lower() for key in ("game", "result") if key in tags}


def looks_like_games(sample: Sequence[Line]) -> tuple[float, GameName | None]:
    """The share of the lines that are games, counting from the first, and the game they name."""
    fit, named = [], Counter[GameName]()
    for _, line in _without_index(sample) if _has_index(sample) else sample:
        try:
            words, tags = _split_game(line)
        except ValueError:
            words, tags = line.partition("#")[0].split(), {}
        game = tags.get("game")
        named.update(known for known in GAMES if known == game)
        if words or game in GAMES:
            fit.append(game in GAMES or _are_moves(words))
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


def _game_of(sample: Sequence[Line]) -> GameName:
    """The one that the tags name, or else that the moves suggest."""
    lines = _without_index(sample) if _has_index(sample) else sample
    words = re.findall(r"(?<![.\d])\d+", " ".join(line.partition("#")[0] for _, line in lines))
    suggested: GameName = "ultimate" if _are_ultimate_moves(words) else "tictactoe"
    return looks_like_games(sample)[1] or suggested


def _lines_of_games(
    path: Path, sample: Sequence[Line], game: GameName, findings: Findings, first_cell: int = 0
) -> Iterator[tuple[int, bytes, dict[str, Any]]]:
    """Each game's line, moves and tags. `game` is that of the lines whose tags name none."""
    lines = numbered_lines(path)
    begun = False
    cells = {str(cell + first_cell): cell for cell in range(9)}
    for number, line in _without_index(lines) if _has_index(sample) else lines:
        try:
            words, tags = _split_game(line)
            notation = cells if tags.get("game", game) == "tictactoe" else _SQUARES
            played = bytes(map(notation.__getitem__, words))
        except ValueError:
            findings.problem(number, "its tags are not valid JSON")
        except KeyError as error:
            is_prose = any(re.search(r"[^\W\d]{2}", word) for word in words)
            if begun or number > MAX_TITLES or not is_prose:
                findings.problem(number, f"{error.args[0][:20]!r} is not a move of {game}")
            else:
                findings.note(number, "skipped as a title or a header")
        else:
            if words or tags:
                begun = True
                yield number, played, tags


def saved_games(path: Path, untagged: GameName | None = None) -> Iterator[GameRecord]:
    """One at a time, to step through. They may be of several games."""
    sample = first_lines(path)
    findings = Findings(path.name)
    usual = untagged or _game_of(sample)
    for number, played, tags in _lines_of_games(path, sample, usual, findings):
        game = tags.get("game", usual)
        if _claim(tags, game if game in GAMES else usual, number, findings) is not None:
            moves = tuple(str(at) if game == "tictactoe" else TEXT_OF_MOVE[at] for at in played)
            x, o = (str(tags.get(seat, seat.upper())) for seat in "xo")
            forfeit = str(tags["forfeit"]) if tags.get("forfeit") else None
            plies = tags.get("opening_plies")
            opening = plies if type(plies) is int else None
            refuse_problems([findings], "")
            yield GameRecord(moves, game, x, o, tags.get("result"), forfeit, None, opening)
    refuse_problems([findings], "")


def read_games(
    path: Path, sample: Sequence[Line], options: ReadOptions, findings: Findings
) -> Games:
    """All at once, to check and to learn from."""
    known = options.game or looks_like_games(sample)[1]
    game = known or _game_of(sample)
    used = set(
        re.findall(r"(?<![\w.])\d\b", " ".join(line.partition("#")[0] for _, line in sample))
    )
    if game == "tictactoe" and options.first_cell is None and "9" in used and "0" not in used:
        raise NoughtsError(
            f"{path} has a cell 9 and no 0. If they count from 1, add --first-cell 1, "
            "or `first_cell: 1` in an entry."
        )
    moves, facts = bytearray(), array("q")
    for number, played, tags in _lines_of_games(
        path, sample, game, findings, options.first_cell or 0
    ):
        if (claim := _claim(tags, game, number, findings)) is not None:
            moves += played
            facts.extend((len(played), number, claim, bool(tags.get("forfeit"))))
        if len(moves) > MAX_MOVES:
            raise NoughtsError(f"{path} has over {MAX_MOVES:,} moves. Split it.")
    lengths, lines, claimed, forfeited = np.array(facts, dtype=np.int64).reshape(-1, 4).T.copy()
    all_moves = np.frombuffer(moves, dtype=np.uint8)
    return Games(game, all_moves, lengths, lines, claimed, forfeited > 0, rules_assumed=not known)


def _claim(tags: dict[str, Any], game: GameName, number: int, findings: Findings) -> int | None:
    """The winner that the tags name, or None if they are at fault."""
    claim = _WINNERS.get(tags.get("result"))
    if tags.get("game", game) != game:
        findings.problem(number, f"is tagged {tags['game'][:20]!r}, among games of {game}")
        return None
    if claim is None:
        findings.problem(number, "its result should be x, o or draw")
    return claim
