"""Reads a data file, or a folder of them, in whichever format its content shows."""

from pathlib import Path

from noughts.datasets.readers import board_tables, game_list, move_table, ultimate_boards
from noughts.datasets.readers.contents import Contents, combine
from noughts.datasets.readers.findings import WHOLE_FILE, Findings, refuse_problems
from noughts.datasets.readers.formats import FORMATS, ReadOptions
from noughts.datasets.readers.labelled import labelled
from noughts.datasets.readers.layouts import LAYOUTS
from noughts.datasets.readers.placement import (
    Placement,
    best_placement,
    missing_columns,
    split_each_way,
)
from noughts.datasets.readers.refereeing import check_games
from noughts.datasets.readers.sheet import read_sheet
from noughts.datasets.readers.text import Line, first_lines, open_text, visible_files
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.progress import progress

NO_OPTIONS = ReadOptions()
_SETTLE = "Name it with --format, or `format:` in an entry."


def read_data(path: Path, options: ReadOptions = NO_OPTIONS) -> tuple[Contents, list[Findings]]:
    """The sound rows, and for each file what was found in it. Callers must report the findings."""
    if not path.is_dir():
        contents, findings = _read_file(path, options)
        return contents, [findings]
    parts: list[Contents] = []
    found: list[Findings] = []
    for file in progress(visible_files(path), "Reading"):
        try:
            contents, findings = _read_file(file, options)
        except NoughtsError as error:
            findings = Findings("")
            findings.problem(WHOLE_FILE, str(error).removeprefix(str(file)).strip(" ,."))
        else:
            parts.append(contents)
            if (contents.format, contents.game) != (parts[0].format, parts[0].game):
                raise NoughtsError(
                    f"{file} is `{contents.format}` of {contents.game}, but those before it are "
                    f"`{parts[0].format}` of {parts[0].game}. Give each a folder of its own."
                )
        findings.file = file.relative_to(path.parent).as_posix()
        found.append(findings)
    if not parts:
        refuse_problems(found, "No file in the folder can be read.")
    return combine(parts), found


def _read_file(path: Path, options: ReadOptions) -> tuple[Contents, Findings]:
    with open_text(path) as file:
        is_json = file.read(1000).lstrip().startswith(("{", "[{", "[["))
    if options.format == "replay" or (is_json and options.format is None):
        _require_game("replay", options.game)
        findings = Findings(path.name)
        return ultimate_boards.replay(path, options.game, findings), findings

    sample = first_lines(path)
    readings = []
    refusals = []
    for way in _likely_ways(path, sample, options):
        try:
            readings.append(_read_as(path, sample, way, options))
        except NoughtsError as error:
            refusals.append(error)
    fewest = min((findings.problem_count for _, findings in readings), default=0)
    best = [
        (contents, findings) for contents, findings in readings if findings.problem_count == fewest
    ]
    if refusals and not any(contents.rows > 4 * fewest for contents, _ in best):
        raise refusals[0]
    if not any(contents.rows or findings.problems for contents, findings in best):
        raise NoughtsError(f"{path} has no rows.")
    names = dict.fromkeys(f"`{one.format}`" for one, _ in best if one.rows)
    if len(names) > 1:
        raise NoughtsError(
            f"{path} could be {' or '.join(names)}: its rows fit both equally well. {_SETTLE}"
        )
    return best[0]


def _likely_ways(path: Path, sample: list[Line], options: ReadOptions) -> list[Placement | None]:
    """The ways in which the first lines can be read. None stands for a list of games."""
    format = options.format
    if not format and (options.move_column or options.mover):
        format = "labelled"
    if format == "games":
        return [None]
    layouts = [one for one in LAYOUTS if format in (None, one.name)]
    splits = split_each_way(sample)
    fits = [best_placement(layout, splits, options.move_column) for layout in layouts]
    if not format:
        share = game_list.looks_like_games(sample)[0]
        # The title of a table can pass for a game, and a short game for a row of `values`.
        fits = [
            (fit, way) for fit, way in fits if way and (way.header or way.width > 3 or fit > share)
        ]
        fits.append((share, None))
    top = max(share for share, _ in fits)
    if options.move_column and top == 0:
        raise NoughtsError(
            f"{path} has no column {options.move_column!r} of moves, beside nine cells."
        )
    if top < 0.5:
        for layout in layouts:
            if missing := missing_columns(layout, splits):
                raise NoughtsError(f"{path} lacks a column: {', '.join(missing)}.")
    if format and top == 0:
        columns = len(layouts[0].cells)
        raise NoughtsError(f"{path} has no row of the format `{format}`, with {columns} columns.")
    if not format and top < 0.5:
        raise NoughtsError(
            f"{path} is in none of the formats {', '.join(FORMATS)}, or a column is missing or "
            f"damaged. {_SETTLE}"
        )
    # A few damaged rows must not decide between two formats that are much alike.
    return [way for share, way in fits if share >= 0.9 * top]


def _read_as(
    path: Path, sample: list[Line], placement: Placement | None, options: ReadOptions
) -> tuple[Contents, Findings]:
    findings = Findings(path.name)
    if placement is None:
        games = game_list.read_games(path, sample, options, findings)
        return check_games("games", games, findings)[0], findings
    name = placement.layout.name
    _require_game(name, options.game)
    sheet = read_sheet(path, placement, findings)
    if name == "positions":
        return ultimate_boards.positions(sheet, options.game, findings), findings
    if name == "labelled":
        return labelled(sheet, placement, options, findings), findings
    check = move_table.moves if name == "moves" else board_tables.CHECKS[name]
    return check(sheet, findings), findings


def _require_game(format: str, game: GameName | None) -> None:
    is_ultimate = format in ("positions", "replay")
    if game is not None and is_ultimate == (game == "tictactoe"):
        its_game = "Ultimate" if is_ultimate else "tic-tac-toe"
        raise NoughtsError(f"The format `{format}` is for {its_game}, not {game}.")
