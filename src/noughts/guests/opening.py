"""Opens a stored agent of any kind. It may come from anybody, and may hold their code."""

from dataclasses import replace
from pathlib import Path

from noughts.agents import table
from noughts.agents.agent import Agent
from noughts.agents.store import (
    AGENT_KINDS,
    MAX_TIMEOUT,
    SIGNS_OF_DAMAGE,
    CodeError,
    Stored,
    damaged,
)
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError


def load_agent(path: Path, game: GameName, timeout: float = MAX_TIMEOUT) -> Agent:
    stored = replace(Stored.load(path), timeout=timeout)
    if stored.kind not in AGENT_KINDS:
        raise NoughtsError(f"{path} is no agent, but a part of one ({stored.kind}).")
    if game not in stored.games:
        raise NoughtsError(f"{path} was built for {stored.game}, not {game}. Run `dvc repro`.")
    try:
        agent = _from_stored(stored, game)
    except CodeError as error:
        raise NoughtsError(f"{path} {error}") from None
    except NoughtsError as error:
        raise NoughtsError(f"{path} is damaged: {error} Run `dvc repro` to rebuild it.") from None
    except SIGNS_OF_DAMAGE:
        raise damaged(path) from None
    return replace(agent, name=path.stem)


def _from_stored(stored: Stored, game: GameName) -> Agent:
    """Each kind is imported only when it is met, since a search needs numba."""
    match stored.kind:
        case "search":
            from noughts.agents import searching

            return searching.from_stored(stored, game)
        case "network":
            from noughts.agents import network

            return network.from_stored(stored, game)
        case "code":
            from noughts.guests import stored as code

            return code.from_stored(stored, game)
    return table.from_stored(stored, game)
