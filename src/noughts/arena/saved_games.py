"""Games to step through: those of a tournament or a match, and the one that beats an agent."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from noughts.arena.agents import load_policy
from noughts.arena.spec import Spec
from noughts.core.errors import NoughtsError
from noughts.core.games import SEATS, Game, Outcome
from noughts.core.project import Project
from noughts.formats.data.game_list import split_game
from noughts.formats.data.text import numbered_lines
from noughts.formats.games import GAMES_FILE, GameRecord
from noughts.tictactoe.grading import worst_case
from noughts.tictactoe.tree import game_tree


def tournaments(project: Project | None) -> dict[str, Path]:
    """The file of each tournament that was played. Exact ones have no games."""
    found = {}
    for listing in [project, project.benchmarks()] if project else []:
        if (listing.root / listing.params_file).is_file():
            for name in listing.names("tournaments"):
                found[name] = listing.report("tournaments", name, GAMES_FILE)
    return {name: file for name, file in found.items() if file.is_file()}


def games_in(path: Path, untagged: Game | None = None) -> Iterator[GameRecord]:
    for number, line in numbered_lines(path):
        try:
            moves, tags = split_game(line)
        except ValueError:
            raise NoughtsError(f"{path}, line {number}: its tags are not valid JSON.") from None
        if not tags and not (moves and moves[0].isdecimal()):
            continue  # a comment or a title
        guess = "ultimate" if any(len(move) == 2 for move in moves) else "tictactoe"
        said: Any = {key: str(tags[key]).lower() for key in ("game", "result") if tags.get(key)}
        game, result = said.get("game", untagged or guess), said.get("result")
        moves = moves if game == "tictactoe" else [move.zfill(2) for move in moves]
        if game not in get_args(Game) or result not in (None, *get_args(Outcome)):
            raise NoughtsError(f"{path}, line {number}: its game or its result is unknown.")
        x, o = (str(tags.get(seat, seat.upper())) for seat in SEATS)
        forfeit = str(tags["forfeit"]) if tags.get("forfeit") else None
        yield GameRecord(tuple(moves), game, x, o, result, forfeit)


def nth_game(path: Path, number: int, untagged: Game | None = None) -> GameRecord:
    count = 0
    for count, game in enumerate(games_in(path, untagged), start=1):
        if count == number:
            return game
    raise NoughtsError(f"{path.name} has {count:,} games, so there is no game {number:,}.")


def beating_game(spec: Spec, project: Project | None) -> GameRecord:
    """The shortest game that a tic-tac-toe agent can lose, in either seat."""
    table = load_policy(spec, project).probabilities
    cases = {seat: worst_case(game_tree(), table, seat) for seat in SEATS}
    seat = min(SEATS, key=lambda seat: (cases[seat][0], len(cases[seat][1])))
    result, moves = cases[seat]
    if result >= 0:
        raise NoughtsError(f"No game beats {spec.text}: it never loses, in either seat.")
    x, o = (spec.text, "its opponent") if seat == "x" else ("its opponent", spec.text)
    return GameRecord(tuple(map(str, moves)), "tictactoe", x, o, "o" if seat == "x" else "x")
