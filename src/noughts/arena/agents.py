"""Finds an agent by the name that a user gives.

Ultimate's modules are imported only when needed, because numba is slow to load.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

from noughts.arena.spec import Spec
from noughts.core.errors import NoughtsError, suggest
from noughts.core.games import Game
from noughts.core.project import NOTHING, Project
from noughts.core.store import MODEL_FILE
from noughts.tictactoe.builtin import BUILTIN
from noughts.tictactoe.policy import Policy
from noughts.tictactoe.solver import solved_game
from noughts.ultimate.settings import RuleSet, SearchEntry, SelfPlay

if TYPE_CHECKING:
    from noughts.ultimate.agent import SearchAgent

TICTACTOE: tuple[Game, ...] = ("tictactoe",)
ULTIMATE: tuple[Game, ...] = get_args(RuleSet)
BUILTIN_GAMES = {
    **dict.fromkeys(BUILTIN, TICTACTOE),
    "random": TICTACTOE + ULTIMATE,
    "mcts": ULTIMATE,
    "champion": ULTIMATE,
}
AGENT_SECTIONS = ("tabular", "sklearn", "torch", "selfplay", "search")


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


def require_game(spec: Spec, game: Game, project: Project | None) -> None:
    if spec.contest:
        raise NoughtsError(f"{spec.text!r} is an outside program, which can only play a match.")
    games = describe(spec.name, project).games
    if game not in games:
        raise NoughtsError(f"{spec.name} plays {' and '.join(games)}, not {game}.")
    if spec.changes and (game == "tictactoe" or spec.name == "random"):
        raise NoughtsError(f"{spec.name} does not search, so it takes no settings after its name.")


def load_policy(spec: Spec, project: Project | None) -> Policy:
    require_game(spec, "tictactoe", project)
    if project is None or spec.name in BUILTIN:
        return BUILTIN[spec.name](solved_game())
    return Policy.load(project.model(spec.name))


def load_search(spec: Spec, game: Game, project: Project | None) -> "SearchAgent":
    from noughts.ultimate.agent import SearchAgent, champion

    require_game(spec, game, project)
    if spec.name == "champion" and game != "tictactoe":
        return champion(game).changed(spec.name, **spec.changes)
    if project is None or spec.name == "mcts":
        return SearchAgent().changed(spec.name, **spec.changes)
    agent = SearchAgent.load(project.model(spec.name))
    if game not in agent.games:
        raise NoughtsError(f"{spec.name} was built for {agent.games[0]}. Run `dvc repro`.")
    return agent.changed(spec.name, **spec.changes)
