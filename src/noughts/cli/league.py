"""The file of games behind `--out` and `--add`, and what may be added to a league."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

from noughts.agents.builds import Build
from noughts.agents.terms import Terms
from noughts.cli.players import Player
from noughts.evaluate.sampled.league import League, clock_text, remove_cut_line
from noughts.experiment.lookup import names
from noughts.experiment.project import Project
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.text import for_a_terminal


def game_of(league: League, wanted: GameName | None) -> GameName | None:
    """Gives the game to play, if the user or the league has chosen one."""
    if wanted and league.game not in (None, wanted):
        raise _error(f"That is a league of {league.game}, not {wanted}. Give another file.")
    return wanted or league.game


def require_agents(players: Sequence[Player], league: League, project: Project | None) -> None:
    """Refuses a bare name from the league. A file may come from anybody, so it holds no command."""
    for player in players:
        is_bare = player.name == player.spec.name and not player.spec.file
        if is_bare and player.name in league.players and player.name not in names(project):
            raise _error(
                f"A league keeps the games of {player.name}, but not how to run it. "
                f"Give both, as in {player.name}=codingame:./bot."
            )


def admit(
    league: League,
    file: Path,
    terms: Terms,
    builds: Mapping[str, Build],
    *,
    force: bool,
) -> None:
    """Refuses games that don't belong with those of the file, or else gets it ready for them."""
    if not force:
        _require_the_same_builds(league, file, builds)
        _require_the_same_clock(league, file, list(builds), terms)
    remove_cut_line(league, file)


def _require_the_same_builds(league: League, file: Path, builds: Mapping[str, Build]) -> None:
    for name, build in builds.items():
        known = league.builds.get(name)
        if known and build.hash not in known:
            raise _error(
                f"{name} has changed since its games in {file}. Give the new build a name of "
                "its own, as in NAME=AGENT, or add --force to rate the two as one player."
            )


def _require_the_same_clock(league: League, file: Path, players: list[str], terms: Terms) -> None:
    """Games on one clock must not stand in for those that are asked for on another."""
    if terms.move_time is None:
        return
    wanted = (round(terms.move_time, 3), round(terms.time_bank or 0, 3))
    for a, b in combinations(players, 2):
        clocks = league.clocks_between(a, b)
        if clocks and wanted not in clocks:
            raise _error(
                f"The games of {a} and {b} in {file} had {clock_text(clocks[0])}, and not "
                f"{clock_text(wanted)}. Give another file, or add --force to count them together."
            )


def _error(message: str) -> NoughtsError:
    return NoughtsError(for_a_terminal(message))
