"""Fixed, solved endgames: the part of a big game on which an agent can be graded exactly."""

import functools
import itertools
import json
import random
from contextlib import closing, suppress
from dataclasses import dataclass

from noughts.agents.agent import Agent, ForfeitError
from noughts.agents.searching import SearchAgent
from noughts.games.game import Position, new_game
from noughts.games.registry import GAMES, GameName
from noughts.parallel.threads import default_workers, ordered_map
from noughts.search.alpha_beta import solve_moves
from noughts.support.cache import cache_folder, read_cached, write_cached
from noughts.support.imports import source_hash
from noughts.support.metrics import Metrics

# Changing these, or how the positions are drawn, makes old and new grades incomparable.
POSITIONS = 400
FREE_CELLS = 24
PRUNING_GAMES = 40


@dataclass(frozen=True)
class Endgame:
    moves: list[str]
    position: Position
    values: dict[str, int]
    """Each move's result for the mover under best play."""

    @property
    def value(self) -> int:
        return max(self.values.values())

    @property
    def optimal(self) -> set[str]:
        return {move for move, value in self.values.items() if value == self.value}


@functools.cache
def solved_endgames(game: GameName, count: int = POSITIONS) -> list[Endgame]:
    """Positions from random games, in which some move is a mistake and none wins at once."""
    # Solving them takes longer than most measures, and every agent needs the same ones.
    code = source_hash(__name__, f"{GAMES[game].package}.position", f"{GAMES[game].package}.state")
    name = f"endgames/{game}-{count}-{code}"
    cached = folder / name if (folder := cache_folder()) else None
    if cached and (stored := read_cached(cached)):
        known = json.loads(stored)
        return [Endgame(moves, new_game(game, moves=moves), values) for moves, values in known]
    with closing(ordered_map(functools.partial(_candidate, game), itertools.count())) as found:
        endgames = list(itertools.islice(filter(None, found), count))
    if cached:
        write_cached(cached, json.dumps([(end.moves, end.values) for end in endgames]).encode())
    return endgames


def _candidate(game: GameName, index: int) -> Endgame | None:
    rng, position, moves = random.Random(index), new_game(game), []
    while position.result is None and position.free_cells > FREE_CELLS:
        moves.append(_random_move(position, rng))
        position = position.play(moves[-1])
    if any(position.play(move).result == position.mover for move in position.legal):
        return None
    values = solve_moves(position)
    return Endgame(moves, position, values) if values and len(set(values.values())) > 1 else None


def _random_move(position: Position, rng: random.Random) -> str:
    # `random()` is the one method whose sequence Python promises to keep.
    return position.legal[int(rng.random() * len(position.legal))]


def grade(agent: Agent, endgames: list[Endgame]) -> Metrics:
    # An outside program is a file on this machine, so it can't go to a cluster.
    workers = agent.workers or (default_workers() if agent.time_control else None)
    moves = ordered_map(functools.partial(_choice, agent), enumerate(endgames), workers)
    right = sum(move in endgame.optimal for move, endgame in zip(moves, endgames, strict=True))
    chance = sum(len(endgame.optimal) / len(endgame.values) for endgame in endgames)
    return {
        "endgames/optimal_move_rate": right / len(endgames),
        "endgames/optimal_by_chance": chance / len(endgames),
    }


def _choice(agent: Agent, task: tuple[int, Endgame]) -> str | None:
    seed, endgame = task
    with closing(agent.fresh(seed)) as player, suppress(ForfeitError):
        player.follow(endgame.moves, None)
        return player.choose(endgame.position, None)
    return None


def pruning_harm(agent: SearchAgent, endgames: list[Endgame]) -> Metrics:
    """In how many won endgames the net prunes every winning move, without the switch and with."""
    won = [endgame for endgame in endgames if endgame.value == 1]
    metrics = {}
    for name, switch in (("without_switch", {"endgame_boards": 9}), ("with_switch", {})):
        searcher = agent.changed(**switch, method="mcts", reuse=False).fresh(0).searcher
        cut = 0
        for endgame in won:
            searcher.search(endgame.position, simulations=1)
            cut += endgame.optimal.isdisjoint(searcher.reports())
        metrics[f"endgames/wins_pruned_{name}"] = cut / len(won)
    return metrics


def pruned_share(agent: SearchAgent) -> Metrics:
    """The share of legal moves that get no child, over the positions of fixed random games."""
    searcher = agent.changed(method="mcts", reuse=False).fresh(0).searcher
    legal = kept = 0
    for index in range(PRUNING_GAMES):
        rng, position = random.Random(index), new_game(agent.game)
        while position.result is None:
            searcher.search(position, simulations=1)
            legal, kept = legal + len(position.legal), kept + len(searcher.reports())
            position = position.play(_random_move(position, rng))
    return {"search/moves_pruned": 1 - kept / legal}
