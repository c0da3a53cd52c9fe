"""Fixed, solved endgames: the part of a big game on which an agent can be graded exactly."""

import functools
import inspect
import itertools
import json
import random
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from noughts.agents.agent import Agent, ForfeitError
from noughts.agents.searching import SearchAgent
from noughts.games.catalog import get_game, new_game
from noughts.games.game import Position
from noughts.games.registry import GameName
from noughts.parallel.threads import default_workers, ordered_map
from noughts.search.alpha_beta import solve_moves
from noughts.support.cache import cache_folder, read_cached, write_cached
from noughts.support.metrics import Metrics
from noughts.support.versions import PACKAGE, hash_of

# Changing these, or how the positions are drawn, makes old and new grades incomparable.
POSITIONS = 400
PRUNING_GAMES = 40
# An endgame begins when no more than this share of the board is free: 24 cells in Ultimate.
FREE_SHARE = 0.3

# These two limits end the hunt in a game whose endgames are rare, or too hard to solve.
GAMES_PER_POSITION = 20
SOLVER_STEPS = 100_000_000


@dataclass(frozen=True)
class Endgame:
    """A solved position, and the moves that lead to it."""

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
    """Return positions from random games, in which some move is a mistake and none wins at once.

    A game that seldom has such positions gives fewer than `count`, and perhaps none.
    """
    # Solving them takes longer than most measures, and every agent needs the same ones.
    cache_file = _cache_file(game, count)
    stored = read_cached(cache_file) if cache_file else None
    if stored:
        known = json.loads(stored)
        return [Endgame(moves, new_game(game, moves=moves), values) for moves, values in known]

    seeds = range(GAMES_PER_POSITION * count)
    with closing(ordered_map(functools.partial(_endgame_of_random_game, game), seeds)) as results:
        found = (endgame for endgame in results if endgame is not None)
        endgames = list(itertools.islice(found, count))
    if cache_file:
        known = [(endgame.moves, endgame.values) for endgame in endgames]
        write_cached(cache_file, json.dumps(known).encode())
    return endgames


def _cache_file(game: GameName, count: int) -> Path | None:
    """Name the file after the code that decides the endgames: this, the rules and the solver."""
    folder = cache_folder()
    if folder is None:
        return None
    rules = get_game(game)
    code = hash_of(
        Path(__file__),
        PACKAGE / "games",
        PACKAGE / "kernels",
        PACKAGE / "search",
        # A game may be defined outside the library.
        Path(inspect.getfile(rules.position_class)),
        Path(inspect.getfile(rules.state_class)),
    )
    return folder / "endgames" / f"{game}-{count}-{code[:16]}"


def _endgame_of_random_game(game: GameName, seed: int) -> Endgame | None:
    """Play at random until the endgame, and solve it. Return None if it would test nothing."""
    rng = random.Random(seed)
    free_cells = int(FREE_SHARE * len(get_game(game).moves))
    position = new_game(game)
    moves = []
    while position.result is None and position.free_cells > free_cells:
        move = _random_move(position, rng)
        moves.append(move)
        position = position.play(move)

    wins_at_once = any(position.play(move).result == position.mover for move in position.legal)
    if position.result is not None or wins_at_once:
        return None
    values = solve_moves(position, SOLVER_STEPS)
    if values is None or len(set(values.values())) == 1:
        return None
    return Endgame(moves, position, values)


def _random_move(position: Position, rng: random.Random) -> str:
    # `random()` is the one method whose sequence Python promises to keep.
    return position.legal[int(rng.random() * len(position.legal))]


def grade(agent: Agent, endgames: list[Endgame]) -> Metrics:
    """Measure how often the agent plays an optimal move, and how often a random player would."""
    if not endgames:
        return {}
    workers = agent.workers
    if workers is None and agent.time_control:
        # An outside program is a file on this machine, so it can't go to a cluster.
        workers = default_workers()
    moves = ordered_map(functools.partial(_choice, agent), enumerate(endgames), workers)
    optimal = sum(move in endgame.optimal for move, endgame in zip(moves, endgames, strict=True))
    by_chance = sum(len(endgame.optimal) / len(endgame.values) for endgame in endgames)
    return {
        "endgames/optimal_move_rate": optimal / len(endgames),
        "endgames/optimal_by_chance": by_chance / len(endgames),
    }


def _choice(agent: Agent, task: tuple[int, Endgame]) -> str | None:
    """Return the agent's move in the endgame, or None if it forfeits."""
    seed, endgame = task
    with closing(agent.fresh(seed)) as player, suppress(ForfeitError):
        player.follow(endgame.moves, None)
        return player.choose(endgame.position, None)
    return None


def pruning_harm(agent: SearchAgent, endgames: list[Endgame]) -> Metrics:
    """Measure the share of won endgames in which the net prunes every winning move.

    The classic net has a switch, `endgame_boards`, that stops its pruning late in a game. It is
    measured without that and with it. Any other evaluator gets no figures.
    """
    won = [endgame for endgame in endgames if endgame.value == 1]
    if not won or not hasattr(agent.config.evaluator, "endgame_boards"):
        return {}
    # A game is over before all nine boards have closed, so this switch never fires.
    without_switch = agent.changed(endgame_boards=9)
    return {
        "endgames/wins_pruned_without_switch": _share_of_wins_pruned(without_switch, won),
        "endgames/wins_pruned_with_switch": _share_of_wins_pruned(agent, won),
    }


def _share_of_wins_pruned(agent: SearchAgent, won: list[Endgame]) -> float:
    searcher = agent.changed(method="mcts", reuse=False).fresh(0).searcher
    pruned = 0
    for endgame in won:
        # One simulation gives the root its children, which are the moves that were not pruned.
        searcher.search(endgame.position, simulations=1)
        if endgame.optimal.isdisjoint(searcher.reports()):
            pruned += 1
    return pruned / len(won)


def pruned_share(agent: SearchAgent) -> Metrics:
    """Measure the share of legal moves that get no child, over some fixed random games."""
    searcher = agent.changed(method="mcts", reuse=False).fresh(0).searcher
    legal = 0
    kept = 0
    for seed in range(PRUNING_GAMES):
        rng = random.Random(seed)
        position = new_game(agent.game)
        while position.result is None:
            searcher.search(position, simulations=1)
            legal += len(position.legal)
            kept += len(searcher.reports())
            position = position.play(_random_move(position, rng))
    return {"search/moves_pruned": 1 - kept / legal}
