"""Finds the agent that a user names: built in, trained by the project, a file or a program."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from noughts.agents.agent import Agent
from noughts.agents.builtin import load_builtin
from noughts.agents.names import BUILTIN, Spec, is_code
from noughts.agents.protocols.contests import contests_game, games_of_contest
from noughts.agents.store import AGENT_KINDS, MODEL_FILE, Stored, is_stored
from noughts.experiment.project import Project
from noughts.experiment.sections import SECTIONS
from noughts.games.record import GAMES_FILE
from noughts.games.registry import GAMES, GameName, rule_sets
from noughts.guests.opening import load_agent
from noughts.support.errors import NoughtsError, suggest
from noughts.support.settings import NOTHING

# A stored file may come from anybody, so its code may not take all the time that it asks for.
STORED_FILE_SECONDS = 300.0


@dataclass(frozen=True)
class Listing:
    name: str
    family: str
    games: tuple[GameName, ...]
    ready: bool
    """False until `dvc repro` has trained it."""


def names(project: Project | None) -> dict[str, str]:
    """Every agent's name, and its family."""
    families = dict.fromkeys(BUILTIN, "builtin")
    if project is None:
        return families
    for section, about in SECTIONS.items():
        if about.makes == "agent":
            families |= dict.fromkeys(project.names(section), section)
    return families


def describe(name: str, project: Project | None) -> Listing:
    """Describes an agent. Its entry is read unchecked, since checking may mean importing torch."""
    if name in BUILTIN:
        return Listing(name, "builtin", BUILTIN[name], ready=True)
    section = project.section_of.get(name) if project else None
    if project is None or section is None or SECTIONS[section].makes != "agent":
        raise NoughtsError(f"No agent is called '{name}'. {suggest(name, names(project))}")
    given = project.params[section][name]
    entry = SECTIONS[section].defaults | (given if isinstance(given, dict) else {})
    game = entry["game"]
    if game not in list(GAMES):
        raise NoughtsError(
            f"{section}.{name}.game: {game!r} is not a choice. {suggest(game, GAMES)}"
        )
    # A search with no net and no book has learned no rule set, so it plays them all.
    is_a_plain_search = entry.get("net") == NOTHING and entry.get("book") == NOTHING
    games = rule_sets(game) if is_a_plain_search else (game,)
    return Listing(name, section, games, (project.model(name) / MODEL_FILE).is_file())


def playable(project: Project | None) -> list[Listing]:
    """Lists the agents that are ready to play. A mistake in one entry hides no other agent."""
    found = []
    for name in names(project):
        with suppress(NoughtsError):
            found.append(describe(name, project))
    return [agent for agent in found if agent.ready]


def games_of(spec: Spec, project: Project | None) -> tuple[GameName, ...]:
    """Lists the games that an agent can play. The first is its default."""
    if spec.contest:
        return games_of_contest(spec.contest)
    if spec.file is None:
        return describe(spec.name, project).games
    if not spec.file.exists():
        raise NoughtsError(f"{spec.file} does not exist.")
    if is_stored(spec.file):
        stored = Stored.load(spec.file)
        if stored.kind not in AGENT_KINDS:
            raise NoughtsError(f"{spec.file} is no agent, but a part of one ({stored.kind}).")
        return stored.games
    if spec.file.is_dir():
        raise NoughtsError(f"{spec.file} is a folder with no {MODEL_FILE} in it.")
    looks_like_a_program = spec.file.suffix.lower() in ("", ".exe", ".out", ".sh")
    if looks_like_a_program and shutil.which(spec.file.resolve()):
        raise NoughtsError(
            f"{spec.name} is a program. Name its protocol, as in codingame:{spec.name}"
        )
    return tuple(GAMES) if is_code(spec.file) else ("tictactoe",)


def require_game(spec: Spec, game: GameName, project: Project | None) -> None:
    games = games_of(spec, project)
    if game not in games:
        raise NoughtsError(f"{spec.name} plays {' and '.join(games)}, not {game}.")


def load(spec: Spec, game: GameName, project: Project | None) -> Agent:
    require_game(spec, game, project)
    agent = _found(spec, game, project)
    # A user's code takes its own settings as it loads.
    changes = {} if spec.file and is_code(spec.file) else spec.changes
    # An error in the settings names the agent alone. After that, its name includes them.
    agent = replace(agent, name=spec.name).changed(**changes)
    return replace(agent, name=spec.text)


def _found(spec: Spec, game: GameName, project: Project | None) -> Agent:
    if spec.contest:
        from noughts.agents import programs

        return programs.load(spec, game)
    if spec.file:
        return _in_file(spec, spec.file, game)
    if project is None or spec.name in BUILTIN:
        return load_builtin(spec.name, game)
    return load_agent(project.model(spec.name), game)


def _in_file(spec: Spec, file: Path, game: GameName) -> Agent:
    """Each reader is imported only when it is needed, so that commands start quickly."""
    if is_stored(file):
        return load_agent(file, game, spec.timeout or STORED_FILE_SECONDS)
    if is_code(file):
        from noughts.guests import agent as own_code

        return own_code.load(spec, game)

    from noughts.datasets.readers import agent_table

    return agent_table.load(spec, game)


def shared_game(specs: Sequence[Spec], project: Project | None) -> GameName:
    """Picks the game when none is named: a contest's, or else the first that all can play."""
    shared = [game for game in GAMES if all(game in games_of(spec, project) for spec in specs)]
    candidates = shared or list(GAMES)
    return contests_game(specs) or candidates[0]


def played_tournaments(project: Project | None) -> dict[str, Path]:
    """Finds the file of each tournament's games. Exact tournaments have none."""
    if project is None:
        return {}
    files = {}
    for listing in project.listings():
        for name in listing.names("tournaments"):
            files[name] = listing.report("tournaments") / name / GAMES_FILE
    return {name: file for name, file in files.items() if file.is_file()}
