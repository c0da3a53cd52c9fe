"""The stages that find balanced openings."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from noughts.agents.searching import champion_v1
from noughts.evaluate.sampled.openings import balanced_file, listed_openings
from noughts.games.catalog import get_game
from noughts.games.game import Game
from noughts.games.registry import rule_sets
from noughts.learn.search.lines import Line, balanced_openings, canonical
from noughts.support.files import write_text
from noughts.support.progress import progress
from noughts.support.seeds import generator

COUNT = 500
# The `tune` of a search starts its games at an odd ply, so that it meets none of these openings.
PLIES = 6
SIMULATIONS = 5000


def write_balanced_openings() -> None:
    """Put a set of balanced openings for each rule set into the package."""
    for name in rule_sets("ultimate"):
        _write(balanced_file(name), _level_lines(get_game(name), "balanced"))


def write_held_out_openings(game: Game, file: Path) -> None:
    """Write a second set, for testing settings that were chosen by matches from the first."""
    used = {canonical(game, line) for line in listed_openings("balanced", game)}
    lines = _level_lines(game, "held out")
    _write(file, (line for line in lines if canonical(game, line) not in used))


def _level_lines(game: Game, purpose: str) -> Iterator[Line]:
    judge = champion_v1(game).changed(simulations=SIMULATIONS)
    return balanced_openings(judge, PLIES, generator(1, purpose, game.name))


def _write(file: Path, lines: Iterator[Line]) -> None:
    found = progress(islice(lines, COUNT), "Searching", COUNT)
    write_text(file, "".join(sorted(" ".join(line) + "\n" for line in found)))
