"""What the training stage measures: games against fixed baselines, and solved endgames."""

from collections.abc import Callable
from pathlib import Path

from noughts.agents.agent import Agent
from noughts.agents.searching import SearchAgent, mcts
from noughts.agents.uniform import RandomAgent
from noughts.evaluate.sampled import endgames
from noughts.evaluate.sampled.match import MatchPlan, play_match
from noughts.games.game import get_game
from noughts.games.record import GAMES_FILE, GameRecord
from noughts.games.registry import GameName
from noughts.learn.learner import Evaluation
from noughts.runtime.files import writing
from noughts.runtime.metrics import Metrics
from noughts.runtime.seeds import derive
from noughts.search.playouts import Playouts
from noughts.search.settings import Search, SearchConfig

HEADLINES = ("vs_mcts/score", "vs_uniform_2000/score", "endgames/optimal_move_rate")


def textbook_search(game: GameName, simulations: int) -> SearchAgent:
    """Its settings are spelled out, so that tuning `mcts` moves no baseline."""
    search = Search(simulations=simulations, exploration=1.0, expand_after=1, prior_visits=0)
    config = SearchConfig(search, Playouts(playout="uniform", progressive_bias=0), None)
    return SearchAgent(config, game=game, name=f"uniform_{simulations}")


def against(
    agent: Agent,
    opponent: Agent,
    games: int,
    seed: int,
    keep: Callable[[GameRecord], object] = lambda game: None,
) -> Metrics:
    """Every agent meets an opponent on the same openings."""
    seed = derive(seed, "against", opponent.name)
    plan = MatchPlan((games + 1) // 2, get_game(agent.game).opening_plies, seed)
    figures = play_match(agent, opponent, plan, keep).figures()
    return {f"vs_{opponent.name}/{key}": figures[key] for key in figures if "forfeit" not in key}


def of_snapshot(agent: Agent, evaluation: Evaluation, seed: int) -> Metrics:
    figures = against(agent, textbook_search(agent.game, 2000), evaluation.snapshot_games, seed)
    wanted = ("score", "score_low", "score_high", "elo", "elo_low", "elo_high")
    return {f"rating/{key}": figures[f"vs_uniform_2000/{key}"] for key in wanted}


def of_result(agent: SearchAgent, evaluation: Evaluation, seed: int, folder: Path) -> Metrics:
    game, simulations = agent.game, evaluation.simulations or agent.config.search.simulations
    agent, metrics = agent.changed(simulations=simulations), Metrics()
    baselines = (
        RandomAgent(game=game, name="random"),
        *(textbook_search(game, n) for n in (100, 2000)),
    )
    matches = [(mcts(get_game(game)).changed(simulations=simulations), evaluation.mcts_games)]
    with writing(folder / GAMES_FILE) as text:
        for opponent, games in [*matches, *((one, evaluation.baseline_games) for one in baselines)]:
            metrics |= against(agent, opponent, games, seed, lambda game: text.write(game.line()))
    solved = endgames.solved_endgames(game)
    metrics |= endgames.grade(agent, solved)
    if agent.config.evaluator.prunes:
        metrics |= endgames.pruning_harm(agent, solved)
    return metrics | endgames.pruned_share(agent)
