"""Reads lists of games: the `games` format that `games/record.py` writes, and tables of moves."""

import csv
import functools
import json
import re
import string
from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from noughts.datasets.readers.cells import tidy
from noughts.datasets.readers.facts import UNFINISHED
from noughts.datasets.readers.findings import WHOLE_FILE, Findings, refuse_problems
from noughts.datasets.readers.formats import Notation
from noughts.datasets.readers.head import open_table
from noughts.datasets.readers.layout import named_format
from noughts.datasets.readers.notation import NO_MOVE, digits_of, move_reader, usual_notation
from noughts.datasets.readers.options import ReadOptions, spelled
from noughts.datasets.readers.played import MAX_MOVES, Games
from noughts.datasets.readers.table import Columns, Table
from noughts.games.catalog import get_game
from noughts.games.record import GameRecord
from noughts.games.registry import GAMES, GameName
from noughts.games.ultimate.grid import GRID
from noughts.support.errors import NoughtsError

_WINNERS = {None: UNFINISHED, "x": 1, "o": 2, "draw": 0}
# A column of results may be from X's side.
_RESULTS = {"x": "x", "win": "x", "o": "o", "loss": "o", "draw": "draw", "tie": "draw", "d": "draw"}
_RESULT_NAMES = ("winner", "result", "outcome", "class")
_LIST_NAMES = ("moves", "movelist", "sequence", "history")
_NUMBERED_MOVE = re.compile(r"(?:m|move|ply|turn)?(\d\d?)(?:[xo][a-z]*)?")
# A word is a pair in brackets, or whatever stands between separators, or a blank cell.
_WORD = re.compile(r"""[(\[]\d,\s*\d[)\]]|[^\s,;|"'\[\]()\ufeff]+|(?<=[,;])(?=[,;])""")
_DECODER = json.JSONDecoder()


class WrittenGame(NamedTuple):
    line: int
    moves: list[str]
    tags: dict[str, Any]
    """A result that stood in a column, and not in the tags, has the key `result_column`."""


def written_games(table: Table, options: ReadOptions, findings: Findings) -> Iterator[WrittenGame]:
    """Yields each game with its moves still as text."""
    if columns := _move_columns(table, options):
        results = [table.names.index(name) for name in _RESULT_NAMES if name in table.names]
        for number, row in table.rows():
            if table.is_header(row):
                continue
            row += [""] * (table.width - len(row))
            cells = [row[at] for at in columns]
            moves = _words(cells[0]) if len(cells) == 1 else _without_padding(cells)
            result = _RESULTS.get(tidy(row[results[0]])) if results else None
            if results and not result and not NO_MOVE.fullmatch(tidy(row[results[0]])):
                findings.note(number, "its result is not x, o or draw, so the moves decide")
            if moves:
                yield WrittenGame(number, moves, {"result_column": result} if result else {})
            else:
                findings.note(number, "has no moves, so it is no game")
        return
    if table.header_line:
        findings.note(table.header_line, "skipped as a title")
    # pandas puts its row numbers first, in a column with no name.
    has_row_numbers = bool(table.header) and not table.header[0]
    for number, line in table.lines():
        try:
            moves, tags = _split_line(line.lstrip(string.digits) if has_row_numbers else line)
        except ValueError:
            findings.problem(number, "its tags are not valid JSON")
            continue
        if moves or tags:
            yield WrittenGame(number, moves, tags)


def _has_tags(table: Table) -> bool:
    return any(re.search(r"\d\s*#\s*\{", line) for _, line in table.head)


def _move_columns(table: Table, options: ReadOptions) -> Columns:
    """Gives the columns of moves. There are none if each line is simply a game."""
    if options.move_column is not None:
        return table.find(options.move_column)
    if not table.header or _has_tags(table):
        return ()
    matches = enumerate(map(_NUMBERED_MOVE.fullmatch, table.names))
    numbered = sorted((int(match[1]), at) for at, match in matches if match)
    if len(numbered) > 1:
        return tuple(at for _, at in numbered)
    # Under one name, the moves may spill into the columns after it.
    is_a_table = len(table.header) > 1 and table.width == len(table.header)
    return tuple(at for at, name in enumerate(table.names) if is_a_table and name in _LIST_NAMES)[
        :1
    ]


def _split_line(line: str) -> tuple[list[str], dict[str, Any]]:
    """Gives a line's moves and tags. It raises ValueError for tags that are not JSON."""
    text, _, comment = line.partition("#")
    if text.strip().replace(" ", "").isdecimal():
        return text.split(), _tags(comment)
    if text.lstrip().startswith(("```", "%", "@")):
        return [], {}
    if re.match(r"N/A|[A-Z/0]+[!?]", comment):
        # This is a spreadsheet's error in the place of a move, and not a comment.
        text, comment = line, ""
    if comment.lstrip().startswith('{""'):
        # A spreadsheet has quoted the line, and doubled the quotes inside it.
        comment = ",".join(next(csv.reader([line]))).partition("#")[2]
    words = _words(text)
    if len(words) > 1 and tidy(words[-1]) in _RESULTS:
        return _without_padding(words[:-1]), {"result_column": _RESULTS[tidy(words[-1])]} | _tags(
            comment
        )
    return words, _tags(comment)


def _words(text: str) -> list[str]:
    words = _without_padding(_WORD.findall(text.lstrip(",; \t")))
    is_a_chain = len(words) == 1 and words[0].count("-") > 1
    return words[0].split("-") if is_a_chain else words


def _without_padding(words: list[str]) -> list[str]:
    """Drops what fills up a short game's row. A gap between two moves stays, as a fault."""
    while words and NO_MOVE.fullmatch(tidy(words[-1])):
        words.pop()
    return words


@functools.lru_cache(1024)
def _tags(comment: str) -> dict[str, Any]:
    """Reads the JSON in a comment. It is cached, since most games of a file have the same tags."""
    if not comment.lstrip().startswith("{"):
        return {}
    try:
        tags = _DECODER.raw_decode(comment.lstrip())[0]
    except RecursionError:
        raise ValueError from None
    tags = {key.lower(): value for key, value in tags.items() if value is not None}
    tags.pop("result_column", None)
    return tags | {key: str(tags[key]).lower() for key in ("game", "result") if key in tags}


def _first_games(table: Table, options: ReadOptions) -> list[WrittenGame]:
    return list(written_games(table.only_head(), options, Findings("")))


def is_a_list_of_games(table: Table, options: ReadOptions) -> bool:
    """Tells games from boards: a board repeats its three marks, and a game repeats no move."""
    if named_format(table) or options.board_column or options.marks:
        return False
    if _has_tags(table):
        return True
    if {"board", "state"}.intersection(table.header):
        return False
    if any('"[[' in line and line.count('"') == 1 for _, line in table.head):
        # This is an array as NumPy prints it, on several lines.
        return False
    # The moves of a table of boards are one or two columns too, so those can't decide.
    is_wide = options.move_column is not None and len(table.find(options.move_column)) > 2
    games = _first_games(table, options if is_wide else ReadOptions())

    def is_a_game(game: WrittenGame) -> bool:
        digits = [digits_of(move) for move in game.moves]
        moves = [move for move in digits if move.isdecimal() and len(move) <= 4]
        repeats_few = len(moves) - len(set(moves)) <= 2
        return "game" in game.tags or (len(moves) == len(digits) and repeats_few)

    return 2 * sum(map(is_a_game, games)) > len(games)


def _tagged_game(games: list[WrittenGame]) -> GameName | None:
    counts = Counter(name for game in games for name in GAMES if game.tags.get("game") == name)
    return max(counts, key=counts.__getitem__, default=None)


def _assumed_game(moves: list[str], notation: Notation | None) -> GameName:
    """Takes moves of one digit for tic-tac-toe, and longer ones for Ultimate."""
    is_short = usual_notation("tictactoe", moves) == "cell"
    return "tictactoe" if is_short and notation not in ("board-cell", "four-digits") else "ultimate"


def _actions(
    game: WrittenGame, name: GameName, notation: Notation, first_cell: int, findings: Findings
) -> list[int] | None:
    """Gives a game's moves as actions. If one is no move, it reports that and gives None."""
    actions: list[Any] = list(map(move_reader(name, notation, first_cell), game.moves))
    if None not in actions:
        return actions
    findings.problem(game.line, f"{game.moves[actions.index(None)][:20]!r} is not a move of {name}")
    return None


def saved_games(path: Path, untagged: GameName | None = None) -> Iterator[GameRecord]:
    """Yields a file's games one at a time, to step through. They may be of several games."""
    table, options, findings = open_table(path), ReadOptions(), Findings(path.name)
    first = _first_games(table, options)
    sample = [move for game in first if "game" not in game.tags for move in game.moves]
    usual = untagged or _tagged_game(first) or _assumed_game(sample, None)
    notations = {name: usual_notation(name, sample if name == usual else []) for name in GAMES}
    for game in written_games(table, options, findings):
        tags = game.tags
        name = tags["game"] if tags.get("game") in GAMES else usual
        actions = _actions(game, name, notations[name], 0, findings)
        _claim(game, name, findings)
        refuse_problems([findings], "")
        moves = tuple(get_game(name).moves[action] for action in actions or [])
        x, o = (str(tags.get(seat, seat.upper())) for seat in "xo")
        forfeit = str(tags["forfeit"]) if tags.get("forfeit") else None
        plies = tags.get("opening_plies")
        opening = plies if type(plies) is int else None
        yield GameRecord(moves, name, x, o, tags.get("result"), forfeit, None, opening)
    refuse_problems([findings], "")


def read_games(table: Table, options: ReadOptions, findings: Findings) -> Games:
    """Reads all the games at once, to check them and to learn from them."""
    first = _first_games(table, options)
    sample = [move for game in first for move in game.moves]
    known = options.game or _tagged_game(first)
    name = known or _assumed_game(sample, options.notation)
    notation = options.notation or usual_notation(name, sample)
    first_cell = options.first_cell or 0
    assumed = "" if known else ", which is assumed since no --game is given"
    findings.reading += [f"games of {name}{assumed}", f"moves as `{notation}` from {first_cell}"]
    used = set(map(digits_of, sample))
    is_from_1 = name == "tictactoe" and notation == "cell" and "9" in used and "0" not in used
    if is_from_1 and options.first_cell is None:
        raise NoughtsError(
            f"{table.path} has a cell 9 and no 0. If they count from 1, add "
            f"{spelled('first_cell', 1)}."
        )
    fits_tictactoe = used and all(re.fullmatch("[012]{1,2}", move) for move in used)
    if not known and name == "ultimate" and fits_tictactoe:
        doubt = "taken as Ultimate, though its moves fit tic-tac-toe too"
        findings.note(WHOLE_FILE, f"{doubt}. Settle it with {spelled('game')}")

    actions, facts = bytearray(), array("q")
    for game in written_games(table, options, findings):
        claim = _claim(game, name, findings)
        played = None if claim is None else _actions(game, name, notation, first_cell, findings)
        if claim is not None and played is not None:
            actions += bytes(played)
            is_forfeit, is_forecast = game.tags.get("forfeit"), "result_column" in game.tags
            facts.extend((len(played), game.line, claim, bool(is_forfeit), is_forecast))
        if len(actions) > MAX_MOVES:
            raise NoughtsError(f"{table.path} has over {MAX_MOVES:,} moves. Split it.")
    lengths, lines, claimed, forfeits, forecasts = np.array(facts).reshape(-1, 5).T.copy()
    moves = np.frombuffer(actions, dtype=np.uint8)
    if name != "tictactoe":
        # Ultimate's kernels number the squares small board by small board.
        moves = GRID.ravel().astype(np.uint8)[moves]
    return Games(
        name,
        moves,
        lengths,
        lines,
        claimed,
        may_stop=forfeits > 0,
        may_forecast=forecasts > 0,
        rules_assumed=not known,
    )


def _claim(game: WrittenGame, name: GameName, findings: Findings) -> int | None:
    """Gives the winner that the file names, or None if the tags are at fault."""
    tags = game.tags
    if tags.get("game", name) != name:
        findings.problem(game.line, f"is tagged {tags['game'][:20]!r}, among games of {name}")
        return None
    claim = _WINNERS.get(tags.get("result", tags.get("result_column")))
    if claim is None:
        findings.problem(game.line, "its result should be x, o or draw")
    return claim
