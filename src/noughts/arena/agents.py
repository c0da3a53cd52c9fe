"""Finds an agent by the name that a user gives.

Ultimate's modules are imported only when needed, because numba is slow to load.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from noughts.arena.spec import Spec
from noughts.core.errors import NoughtsError, suggest
from noughts.core.games import Game
from noughts.core.project import NOTHING, Project
from noughts.core.store import MODEL_FILE, Stored
from noughts.tictactoe.builtin import BUILTIN
from noughts.tictactoe.policy import Policy
from noughts.tictactoe.settings import OwnAgent
from noughts.tictactoe.solver import solved_game
from noughts.ultimate.settings import RULE_SETS, SearchEntry, SelfPlay

if TYPE_CHECKING:
    from noughts.ultimate.agent import SearchAgent

TICTACTOE: tuple[Game, ...] = ("tictactoe",)
ULTIMATE: tuple[Game, ...] = RULE_SETS
BUILTIN_GAMES = {
    **dict.fromkeys(BUILTIN, TICTACTOE),
    "random": TICTACTOE + ULTIMATE,
    "mcts": ULTIMATE,
    "champion": ULTIMATE,
}
AGENT_SECTIONS = ("tabular", "sklearn", "torch", "custom", "selfplay", "search")
FILE_TIMEOUT = 30.0


@dataclass(frozen=True)
class Listing:
    name: str
    family: str
    games: tuple[Game, ...]
    ready: bool
    """False until `dvc repro` has trained it."""


def names(project: Project | None) -> dict[str, str]:
    """Every agent's name, and its family."""
    trained = {name: at for at in AGENT_SECTIONS for name in project.names(at)} if project else {}
    return {**dict.fromkeys(BUILTIN_GAMES, "builtin"), **trained}


def describe(name: str, project: Project | None) -> Listing:
    if name in BUILTIN_GAMES:
        return Listing(name, "builtin", BUILTIN_GAMES[name], ready=True)
    known = names(project)
    if project is None or name not in known:
        raise NoughtsError(f"No agent is called '{name}'. {suggest(name, known)}")
    games = TICTACTOE
    if known[name] == "search":
        entry = project.entry("search", name, SearchEntry)
        games = ULTIMATE if entry.net == entry.book == NOTHING else (entry.game,)
    if known[name] == "selfplay":
        games = (project.entry("selfplay", name, SelfPlay).game,)
    return Listing(name, known[name], games, (project.model(name) / MODEL_FILE).is_file())


def playable(project: Project | None) -> list[Listing]:
    """Those that are ready. A mistake in one entry hides no other agent."""
    found = []
    for name in names(project):
        with suppress(NoughtsError):
            found.append(describe(name, project))
    return [agent for agent in found if agent.ready]


def require_game(spec: Spec, game: Game, project: Project | None) -> None:
    games = games_of(spec, project)
    if game not in games:
        raise NoughtsError(f"{spec.name} plays {' and '.join(games)}, not {game}.")
    if spec.changes and (game == "tictactoe" or spec.name == "random"):
        raise NoughtsError(f"{spec.name} does not search, so it takes no settings after its name.")


def is_stored(path: Path) -> bool:
    return path.suffix == ".npz" or (path / MODEL_FILE).is_file()


def games_of(spec: Spec, project: Project | None) -> tuple[Game, ...]:
    if spec.contest:
        raise NoughtsError(f"{spec.text!r} is an outside program, which can only play a match.")
    if spec.policy:
        return TICTACTOE
    if spec.file is None:
        return describe(spec.name, project).games
    if not spec.file.exists():
        raise NoughtsError(f"{spec.file} does not exist.")
    if not is_stored(spec.file):
        if spec.file.is_dir():
            raise NoughtsError(f"{spec.file} is a folder with no {MODEL_FILE} in it.")
        return TICTACTOE
    stored = Stored.load(spec.file)
    if stored.kind not in ("table", "search"):
        raise NoughtsError(f"{spec.file} is no agent, but a part of one ({stored.kind}).")
    return tuple(stored.details.get("games", [stored.game]))


def load_policy(
    spec: Spec, project: Project | None, *, timeout: float = FILE_TIMEOUT, quiet: bool = False
) -> Policy:
    require_game(spec, "tictactoe", project)
    if spec.policy:
        return spec.policy
    if spec.file and is_stored(spec.file):
        return Policy.load(spec.file)
    if spec.file:
        from noughts.formats.own_agents import run_own_agent

        settings = OwnAgent(source=spec.name, class_name=spec.class_name, timeout=timeout)
        return run_own_agent(spec.file, settings, seed=1, quiet=quiet)[-1].policy
    if project is None or spec.name in BUILTIN:
        return BUILTIN[spec.name](solved_game())
    return Policy.load(project.model(spec.name))


def loaded(spec: Spec, game: Game, project: Project | None) -> Spec:
    """With its table in memory, if it has one, so that a user's file is run only once."""
    require_game(spec, game, project)
    return replace(spec, policy=load_policy(spec, project)) if game == "tictactoe" else spec


def load_search(spec: Spec, game: Game, project: Project | None) -> "SearchAgent":
    from noughts.ultimate.agent import SearchAgent, champion

    require_game(spec, game, project)
    if spec.file:
        return SearchAgent.load(spec.file).changed(spec.name, **spec.changes)
    if spec.name == "champion" and game != "tictactoe":
        return champion(game).changed(spec.name, **spec.changes)
    if project is None or spec.name == "mcts":
        return SearchAgent().changed(spec.name, **spec.changes)
    agent = SearchAgent.load(project.model(spec.name))
    if game not in agent.games:
        raise NoughtsError(f"{spec.name} was built for {agent.games[0]}. Run `dvc repro`.")
    return agent.changed(spec.name, **spec.changes)
