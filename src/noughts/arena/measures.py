"""Measures of an Ultimate agent that do not depend on who else was trained."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from noughts.arena.match import MatchPlan, play_match
from noughts.arena.referee import Entrant
from noughts.core.players import RandomPlayer
from noughts.core.results import Metrics
from noughts.core.seeds import derive
from noughts.formats.games import GameRecord
from noughts.ultimate import endgames
from noughts.ultimate.agent import SearchAgent, brief_agent
from noughts.ultimate.position import Ultimate
from noughts.ultimate.settings import RuleSet, Search, SelfPlay

OPENING_PLIES = 3
EQUAL_SIMULATIONS = 1000
RATING_SIMULATIONS = 50
HEADLINES = ("vs_mcts/score", "vs_uniform_2000/score", "endgames/optimal_move_rate")


def _plain_search(simulations: int) -> Entrant:
    """Its settings are spelled out, so that tuning `mcts` moves no yardstick."""
    settings = Search(
        simulations=simulations,
        playout="uniform",
        exploration=1.0,
        expand_after=1,
        hints=0.0,
        prior_visits=0,
    )
    return Entrant(f"uniform_{simulations}", SearchAgent(settings).new_player)


YARDSTICKS = (Entrant("random", RandomPlayer), _plain_search(100), _plain_search(2000))


def against(
    entrant: Entrant,
    opponent: Entrant,
    game: RuleSet,
    games: int,
    seed: int,
    keep: Callable[[GameRecord], object],
) -> Metrics:
    """Every agent meets an opponent on the same openings."""
    seed = derive(seed, "against", opponent.name)
    plan = MatchPlan(Ultimate.start(game), (games + 1) // 2, OPENING_PLIES, seed)
    figures = play_match(entrant, opponent, plan, keep).figures()
    return {f"vs_{opponent.name}/{key}": figures[key] for key in figures if "forfeit" not in key}


def rating(weights: dict[str, NDArray[Any]], settings: SelfPlay, seed: int) -> Metrics:
    """A net against the top yardstick, with so little search that the score stays below 100%."""
    entrant = Entrant("net", brief_agent(settings, weights, RATING_SIMULATIONS).new_player)
    figures = against(
        entrant, YARDSTICKS[-1], settings.game, settings.rating_games, seed, lambda game: None
    )
    wanted = ("score", "score_low", "score_high", "elo", "elo_low", "elo_high")
    return {f"rating/{key}": figures[f"vs_{YARDSTICKS[-1].name}/{key}"] for key in wanted}


def measure(
    name: str,
    agent: SearchAgent,
    game: RuleSet,
    *,
    games: int,
    yardstick_games: int,
    seed: int,
    keep: Callable[[GameRecord], object],
) -> Metrics:
    """Its scores against `mcts` at equal simulations and the yardsticks, and its endgames."""
    entrant = Entrant(name, agent.new_player)
    mcts = SearchAgent(Search(simulations=agent.settings.simulations))
    metrics = against(entrant, Entrant("mcts", mcts.new_player), game, games, seed, keep)
    for yardstick in YARDSTICKS:
        metrics |= against(entrant, yardstick, game, yardstick_games, seed, keep)
    solved = endgames.solved_endgames(game)
    metrics |= endgames.grade(agent.new_player, solved)
    if agent.settings.guide in ("threshold", "top_k"):
        metrics |= endgames.pruning_harm(agent, solved)
    return metrics | endgames.pruned_share(agent, game)
