"""Reads lists of games: the `games` format that `games/record.py` writes, and tables of moves."""

import csv
import functools
import json
import re
import string
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from noughts.datasets.readers.cells import REWRITTEN, quoted, tidy
from noughts.datasets.readers.facts import UNFINISHED
from noughts.datasets.readers.findings import WHOLE_FILE, Findings, refuse_problems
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
_NUMBERED_MOVE = re.compile(r"(?:m|move|ply|turn)?(\d\d?)(?:[xo][a-z]*)?")
# A word is a pair in brackets, or whatever stands between separators, or a blank cell.
_WORD = re.compile(r"""[(\[]\d,\s*\d[)\]]|[^\s,;|"'\[\]()\ufeff]+|(?<=[,;])(?=[,;])""")
# Such a word is not split for the user, since a spreadsheet may have dropped a first move of 0.
_MOVES_RUN_TOGETHER = re.compile(r"\d{5,}")
# A comment starts with `#`, unless that is a spreadsheet's error in the place of a move.
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")


class WrittenGame(NamedTuple):
    line: int
    moves: list[str]
    tags: dict[str, Any]
    stated: str | None
    """A result that stands beside the moves, and not in the tags. It may be a forecast."""


def written_games(table: Table, options: ReadOptions, findings: Findings) -> Iterator[WrittenGame]:
    """Yields each game with its moves still as text."""
    if columns := _move_columns(table, options):
        return _games_in_columns(table, columns, findings)
    return islice(_games_on_lines(table, findings), table.most_rows)


def _move_columns(table: Table, options: ReadOptions) -> Columns:
    """Gives the columns of moves. There are none if each line is simply a game."""
    if options.move_column is not None:
        return table.find(options.move_column)
    if len(table.header) < 2 or any(re.search(r"#\s*\{", text) for text in _first_lines(table)):
        return ()
    matches = enumerate(map(_NUMBERED_MOVE.fullmatch, table.names))
    if len(numbered := sorted((int(match[1]), at) for at, match in matches if match)) > 1:
        return tuple(at for _, at in numbered)
    # Under one name, the moves may spill into the columns after it.
    is_a_table = len(table.names) == len(table.header)
    lists = [name for name in ("moves", "movelist", "sequence", "history") if name in table.names]
    return table.find(lists[0]) if lists and is_a_table else ()


def _first_lines(table: Table) -> list[str]:
    return [text for _, text in islice(table.lines(), 100)]


def _games_in_columns(table: Table, columns: Columns, findings: Findings) -> Iterator[WrittenGame]:
    results = [table.names.index(name) for name in _RESULT_NAMES if name in table.names]
    for number, row in table.rows():
        row += [""] * (len(table.names) - len(row))
        cells = [row[at] for at in columns]
        moves = _words(cells[0]) if len(cells) == 1 else _without_padding(cells)
        result = tidy(row[results[0]]) if results else ""
        if not moves:
            findings.note(number, "has no moves, so it is no game")
        elif not table.is_header(row):
            if result not in _RESULTS and not NO_MOVE.fullmatch(result):
                findings.note(number, "its result is not x, o or draw, so the moves decide")
            yield WrittenGame(number, moves, {}, _RESULTS.get(result))


def _games_on_lines(table: Table, findings: Findings) -> Iterator[WrittenGame]:
    findings.note(table.header_line or [], "skipped as a title")
    # pandas puts its row numbers first, in a column with no name.
    starts = [line.partition(table.separator)[0] for line in _first_lines(table)[:12]]
    has_row_numbers = table.header[:1] == [""] or starts == list(map(str, range(12)))
    for number, line in table.lines():
        if line.lstrip().startswith(("```", "%", "@")):
            continue
        if '{""' in line:
            # A spreadsheet has quoted the line, and doubled the quotes inside it.
            line = ",".join(next(csv.reader([line])))
        text, *comment = _COMMENT.split(line.lstrip(string.digits) if has_row_numbers else line, 1)
        moves = _words(text)
        stated = _RESULTS.get(tidy(moves[-1])) if moves else None
        tags = _tags(comment[0].lstrip()) if comment else {}
        if tags is None:
            findings.problem(number, "its tags are not valid JSON")
        elif moves or tags:
            yield WrittenGame(
                number, _without_padding(moves[:-1]) if stated else moves, tags, stated
            )


def _words(text: str) -> list[str]:
    # The usual line, of digits and spaces alone, is split three times as fast in this way.
    if text.strip().replace(" ", "").isdecimal():
        return text.split()
    text = text.strip(",; \t\n")
    # Between semicolons a comma is part of a move, as in 4,0 for 4.0.
    words = text.split(";") if re.match(r"\d+,\d+;\d", text) else _WORD.findall(text)
    words = _without_padding(words)
    is_a_chain = len(words) == 1 and words[0].count("-") > 1
    return words[0].split("-") if is_a_chain else words


def _without_padding(words: list[str]) -> list[str]:
    """Drops what fills up a short game's row. A gap between two moves stays, as a fault."""
    while words and NO_MOVE.fullmatch(tidy(words[-1])):
        words.pop()
    return words


@functools.lru_cache(1024)
def _tags(comment: str) -> dict[str, Any] | None:
    """Gives the JSON object with which a comment starts, or None if that is damaged."""
    if not comment.startswith("{"):
        return {}
    try:
        tags = json.JSONDecoder().raw_decode(comment)[0]
    except (ValueError, RecursionError):
        return None
    tags = {key.lower(): value for key, value in tags.items() if value is not None}
    return tags | {key: str(tags[key]).lower() for key in ("game", "result") if key in tags}


def _first_games(table: Table, options: ReadOptions) -> list[WrittenGame]:
    return list(written_games(table.head(), options, Findings("")))


def is_a_list_of_games(table: Table, options: ReadOptions) -> bool:
    """Tells games from boards: a board repeats its three marks, and a game repeats no move."""
    # NumPy prints a board of three by three on three lines, each of which could be a game.
    has_arrays = any('"[[' in line and line.count('"') == 1 for line in _first_lines(table))
    has_boards = options.board_column or options.marks or {"board", "state"} & {*table.header}
    if options.format or named_format(table) or has_boards or has_arrays:
        return options.format == "games"

    def is_a_game(game: WrittenGame) -> bool:
        moves = [digits_of(move) for move in game.moves]
        are_moves = all(re.fullmatch(rf"\d{{1,4}}|{REWRITTEN.pattern}", move) for move in moves)
        return "game" in game.tags or (are_moves and len(moves) - len(set(moves)) <= 2)

    # The moves of a table of boards are one or two columns too, so those can't decide.
    is_wide = options.move_column is not None and len(table.find(options.move_column)) > 2
    games = _first_games(table, options if is_wide else ReadOptions())
    return 2 * sum(map(is_a_game, games)) > len(games)


def _tagged_game(games: list[WrittenGame]) -> GameName | None:
    counts = Counter(name for game in games for name in GAMES if game.tags.get("game") == name)
    return max(counts, key=counts.__getitem__, default=None)


def _assumed_game(moves: list[str], notation: str | None = None) -> GameName:
    """Takes moves of one digit for tic-tac-toe, and longer ones for Ultimate."""
    is_short = usual_notation("tictactoe", moves) == "cell"
    return "tictactoe" if is_short and notation not in ("board-cell", "four-digits") else "ultimate"


def _fault(game: WrittenGame, name: GameName, actions: list[int | None]) -> str | None:
    """Says what keeps a game from being read, if anything does."""
    if game.tags.get("game", name) != name:
        return f"is tagged {game.tags['game'][:20]!r}, among games of {name}"
    if game.tags.get("result") not in _WINNERS:
        return "its result should be x, o or draw"
    if len(game.moves) == 1 and _MOVES_RUN_TOGETHER.fullmatch(game.moves[0]):
        return f"{quoted(game.moves[0])} is several moves in one word. Put a space between them"
    if None in actions:
        return f"{quoted(game.moves[actions.index(None)])} is not a move of {name}"
    return None


def saved_games(path: Path, untagged: GameName | None = None) -> Iterator[GameRecord]:
    """Yields a file's games one at a time, to step through. They may be of several games."""
    table, options, findings = open_table(path), ReadOptions(), Findings(path.name)
    first = _first_games(table, options)
    sample = [move for game in first if "game" not in game.tags for move in game.moves]
    usual = untagged or _tagged_game(first) or _assumed_game(sample)
    notations = {name: usual_notation(name, sample if name == usual else []) for name in GAMES}
    for game in written_games(table, options, findings):
        tags = game.tags
        name = tags["game"] if tags.get("game") in GAMES else usual
        actions: list[Any] = list(map(move_reader(name, notations[name], 0), game.moves))
        if fault := _fault(game, name, actions):
            findings.problem(game.line, fault)
        refuse_problems([findings], "")
        moves = tuple(get_game(name).moves[action] for action in actions)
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
        seen = f"{table.path} has a cell 9 and no 0."
        raise NoughtsError(f"{seen} If they count from 1, add {spelled('first_cell', 1)}.")
    fits_tictactoe = used and all(re.fullmatch("[012]{1,2}", move) for move in used)
    if not known and name == "ultimate" and fits_tictactoe:
        doubt = "taken as Ultimate, though its moves fit tic-tac-toe too"
        findings.note(WHOLE_FILE, f"{doubt}. Settle it with {spelled('game')}")

    action_of, all_actions, facts = move_reader(name, notation, first_cell), bytearray(), array("q")
    for game in written_games(table, options, findings):
        actions: list[Any] = list(map(action_of, game.moves))
        if fault := _fault(game, name, actions):
            findings.problem(game.line, fault)
            continue
        all_actions += bytes(actions)
        claim, is_forfeit = _WINNERS[game.tags.get("result", game.stated)], game.tags.get("forfeit")
        facts.extend((len(actions), game.line, claim, bool(is_forfeit), bool(game.stated)))
        if len(all_actions) > MAX_MOVES:
            raise NoughtsError(f"{table.path} has over {MAX_MOVES:,} moves. Split it.")
    lengths, lines, claimed, forfeits, forecasts = np.array(facts).reshape(-1, 5).T.copy()
    moves = np.frombuffer(all_actions, dtype=np.uint8)
    if name != "tictactoe":
        # Ultimate's kernels number the squares small board by small board.
        moves = GRID.ravel().astype(np.uint8)[moves]
    return Games(
        name, moves, lengths, lines, claimed, forfeits > 0, forecasts > 0, rules_assumed=not known
    )
