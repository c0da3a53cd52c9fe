"""Finds an agent by the name that a user gives."""

from dataclasses import dataclass

from noughts.core.errors import NoughtsError, suggest
from noughts.core.project import Project
from noughts.core.store import MODEL_FILE
from noughts.tictactoe.builtin import BUILTIN
from noughts.tictactoe.policy import Policy
from noughts.tictactoe.solver import solved_game

AGENT_SECTIONS = ("tabular", "sklearn", "torch")


def trained_agents(project: Project | None) -> dict[str, str]:
    """Each agent in `params.yaml`, and the map that holds it."""
    if project is None:
        return {}
    return {name: section for section in AGENT_SECTIONS for name in project.names(section)}


@dataclass(frozen=True)
class Listing:
    name: str
    family: str
    games: tuple[str, ...]
    ready: bool
    """False until `dvc repro` has trained it."""


def catalogue(project: Project | None) -> list[Listing]:
    listed = [Listing(name, "builtin", ("tictactoe",), True) for name in BUILTIN]
    for name, section in trained_agents(project).items():
        ready = project is not None and (project.model(name) / MODEL_FILE).is_file()
        listed.append(Listing(name, section, ("tictactoe",), ready))
    return listed


def load_policy(name: str, project: Project | None) -> Policy:
    if name in BUILTIN:
        return BUILTIN[name](solved_game())
    trained = trained_agents(project)
    if project is None or name not in trained:
        raise NoughtsError(f"No agent is called '{name}'. {suggest(name, [*BUILTIN, *trained])}")
    return Policy.load(project.model(name))
