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
    sections = [section for section, about in SECTIONS.items() if about.makes == "agent"]
    trained = {name: at for at in sections for name in project.names(at)} if project else {}
    return dict.fromkeys(BUILTIN, "builtin") | trained


def describe(name: str, project: Project | None) -> Listing:
    """It reads only the keys that it needs, since checking an entry may mean importing torch."""
    if name in BUILTIN:
        return Listing(name, "builtin", BUILTIN[name], ready=True)
    section = project.section_of.get(name) if project else None
    if project is None or section is None or SECTIONS[section].makes != "agent":
        raise NoughtsError(f"No agent is called '{name}'. {suggest(name, names(project))}")
    given = project.params[section][name]
    entry = SECTIONS[section].defaults | (given if isinstance(given, dict) else {})
    if (game := entry["game"]) not in list(GAMES):
        raise NoughtsError(
            f"{section}.{name}.game: {game!r} is not a choice. {suggest(game, GAMES)}"
        )
    games = rule_sets(game) if entry.get("net") == entry.get("book") == NOTHING else (game,)
    return Listing(name, section, games, (project.model(name) / MODEL_FILE).is_file())


def playable(project: Project | None) -> list[Listing]:
    """Those that are ready. A mistake in one entry hides no other agent."""
    found = []
    for name in names(project):
        with suppress(NoughtsError):
            found.append(describe(name, project))
    return [agent for agent in found if agent.ready]


def games_of(spec: Spec, project: Project | None) -> tuple[GameName, ...]:
    """The first is its default."""
    if spec.contest:
        return games_of_contest(spec.contest)
    if spec.file is None:
        return describe(spec.name, project).games
    if not spec.file.exists():
        raise NoughtsError(f"{spec.file} does not exist.")
    if is_stored(spec.file):
        if (stored := Stored.load(spec.file)).kind not in AGENT_KINDS:
            raise NoughtsError(f"{spec.file} is no agent, but a part of one ({stored.kind}).")
        return stored.games
    if spec.file.is_dir():
        raise NoughtsError(f"{spec.file} is a folder with no {MODEL_FILE} in it.")
    if spec.file.suffix.lower() in ("", ".exe", ".out", ".sh") and shutil.which(
        spec.file.resolve()
    ):
        raise NoughtsError(
            f"{spec.name} is a program. Name its protocol, as in codingame:{spec.name}"
        )
    return tuple(GAMES) if is_code(spec.file) else ("tictactoe",)


def require_game(spec: Spec, game: GameName, project: Project | None) -> None:
    if game not in (games := games_of(spec, project)):
        raise NoughtsError(f"{spec.name} plays {' and '.join(games)}, not {game}.")


def load(spec: Spec, game: GameName, project: Project | None) -> Agent:
    require_game(spec, game, project)
    agent = _found(spec, game, project)
    # A user's code takes its own settings as it loads.
    changes = {} if spec.file and is_code(spec.file) else spec.changes
    return replace(replace(agent, name=spec.name).changed(**changes), name=spec.text)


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
    """The one to play when none is named: a contest's, or else the first that they all can."""
    shared = [game for game in GAMES if all(game in games_of(spec, project) for spec in specs)]
    return contests_game(specs) or [*shared, *GAMES][0]


def played_tournaments(project: Project | None) -> dict[str, Path]:
    """The file of each one's games. Exact ones have none."""
    folders = {at.report("tournaments"): at for at in (project.listings() if project else [])}
    files = {n: f / n / GAMES_FILE for f, at in folders.items() for n in at.names("tournaments")}
    return {name: file for name, file in files.items() if file.is_file()}
