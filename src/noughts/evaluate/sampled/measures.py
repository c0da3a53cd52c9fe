"""The measures of an agent in a game too big to solve: matches, and solved endgames.

`method.py` says when each is taken.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from noughts.agents.agent import Agent
from noughts.agents.searching import SearchAgent, mcts
from noughts.agents.terms import Terms
from noughts.agents.uniform import RandomAgent
from noughts.evaluate.against_start import verdict_metrics
from noughts.evaluate.sampled import endgames
from noughts.evaluate.sampled.match import Keep, MatchPlan, play_match
from noughts.evaluate.sampled.statistics import expected_score, within_elo_limit
from noughts.games.catalog import get_game
from noughts.games.game import Seat
from noughts.games.record import GAMES_FILE, GameRecord
from noughts.games.registry import GameName
from noughts.learn.learner import Evaluation
from noughts.search.playouts import Playouts
from noughts.search.settings import Search, SearchConfig
from noughts.support.files import writing
from noughts.support.metrics import Metrics
from noughts.support.progress import notice
from noughts.support.seeds import derive

HEADLINES: tuple[str, ...] = (
    "vs_mcts/score",
    "vs_uniform_2000/score",
    "endgames/optimal_move_rate",
)


def textbook_search(game: GameName, simulations: int) -> SearchAgent:
    """Return plain UCT. Its settings are spelled out, so that tuning `mcts` moves no baseline."""
    search = Search(
        simulations=simulations, exploration=1.0, expand_after=1, prior_visits=0, burst=0
    )
    config = SearchConfig(search, Playouts(playout="uniform", progressive_bias=0), None)
    return SearchAgent(config, game=game, name=f"uniform_{simulations}")


def baselines(game: GameName) -> list[Agent]:
    """Return the fixed opponents, weakest first."""
    return [
        RandomAgent(game=game, name="random"),
        textbook_search(game, 100),
        textbook_search(game, 2000),
    ]


def against(
    agent: Agent, opponent: Agent, games: int, seed: int, keep: Keep = lambda game: None
) -> Metrics:
    """Play a match, and return its figures under names such as `vs_random/score`."""
    plan = MatchPlan(
        pairs=(games + 1) // 2,
        opening_plies=get_game(agent.game).opening_plies if agent.takes_openings(None) else 0,
        # The seed leaves out the agent's name, so all agents meet an opponent on the same openings.
        seed=derive(seed, "against", opponent.name),
    )
    figures = play_match(agent, opponent, plan, keep).figures()
    return {f"vs_{opponent.name}/{key}": figures[key] for key in figures if "forfeit" not in key}


def of_snapshot(agent: Agent, evaluation: Evaluation, seed: int) -> Metrics:
    """Rate the agent against the strongest baseline, and perhaps score it against them all."""
    opponents = baselines(agent.game)
    strongest = opponents[-1]
    if not evaluation.every_baseline:
        opponents = [strongest]
    figures: Metrics = {}
    for opponent in opponents:
        figures |= against(agent, opponent, evaluation.snapshot_games, seed)

    metrics = {
        f"rating/{key}": figures[f"vs_{strongest.name}/{key}"]
        for key in ("score", "score_low", "score_high", "elo", "elo_low", "elo_high")
    }
    if evaluation.every_baseline:
        metrics |= {key: value for key, value in figures.items() if "/score" in key}
    return metrics


def of_rivalry(
    agent: Agent, rival: Agent, rival_metrics: Metrics, games: int, seed: int
) -> Metrics:
    """Rate the agent as its rival's rating, plus what it gains in a match against that rival."""
    match = against(agent, replace(rival, name="rival"), games, seed)
    gain = match["vs_rival/elo"]
    rival_elo = rival_metrics["rating/elo"]

    def margin(end: str) -> float:
        # The match and the rival's rating are independent, so their margins add in squares.
        return math.hypot(
            match[f"vs_rival/elo_{end}"] - gain, rival_metrics[f"rating/elo_{end}"] - rival_elo
        )

    elo = within_elo_limit(rival_elo + gain)
    low = within_elo_limit(rival_elo + gain - margin("low"))
    high = within_elo_limit(rival_elo + gain + margin("high"))
    return {
        "gain/elo": gain,
        "gain/elo_low": match["vs_rival/elo_low"],
        "gain/elo_high": match["vs_rival/elo_high"],
        "rating/elo": elo,
        "rating/score": expected_score(elo),
        "rating/elo_low": low,
        "rating/score_low": expected_score(low),
        "rating/elo_high": high,
        "rating/score_high": expected_score(high),
    }


def of_result(agent: Agent, evaluation: Evaluation, seed: int, folder: Path) -> Metrics:
    """Take every measure of the agent, and save the games that it played in the folder."""
    with writing(folder / GAMES_FILE) as text:
        metrics, _ = _measure(agent, evaluation, seed, lambda game: text.write(game.line()))
    return metrics


def report_card(agent: Agent, games: int, seats: Sequence[Seat]) -> dict[str, object]:
    """Return what stands in for an exact grade. Games come in pairs, so it is for both seats."""
    evaluation = Evaluation(mcts_games=games, baseline_games=games, simulations=None)
    metrics, forfeits = _measure(agent, evaluation, seed=1, keep=lambda game: None)
    card: dict[str, object] = {**metrics, "exact": False, "status": "ok"}
    if forfeits:
        card["status"] = "partial"
        card["error"] = f"It forfeited {len(forfeits)} games. In the first, {forfeits[0]}"
    if agent.doubts:
        card["status"] = "incomplete"
        card["note"] = " ".join(agent.doubts)
    return card


def _measure(
    agent: Agent, evaluation: Evaluation, seed: int, keep: Keep
) -> tuple[Metrics, list[str]]:
    """Return all the figures of a finished agent, and the reason for each of its forfeits."""
    terms = Terms(simulations=_simulations(agent, evaluation))
    agent = agent.under(terms)
    forfeits = []

    def note_and_keep(game: GameRecord) -> None:
        if game.forfeit:
            forfeits.append(game.forfeit)
        keep(game)

    equal_search = mcts(get_game(agent.game)).under(terms)
    metrics = against(agent, equal_search, evaluation.mcts_games, seed, note_and_keep)
    for baseline in baselines(agent.game):
        metrics |= against(agent, baseline, evaluation.baseline_games, seed, note_and_keep)
    if evaluation.start:
        start = replace(evaluation.start, name="start").under(terms)
        metrics |= against(agent, start, evaluation.start_games, seed, note_and_keep)
        metrics |= verdict_metrics((metrics["vs_start/elo_low"], metrics["vs_start/elo_high"]))
    if forfeits:
        metrics["games/forfeits"] = len(forfeits)
        notice(f"{agent.name} forfeited {len(forfeits)} games. In the first, {forfeits[0]}")

    solved = endgames.solved_endgames(agent.game)
    if agent.takes_openings(None):
        metrics |= endgames.grade(agent, solved)
    if isinstance(agent, SearchAgent) and not forfeits:
        if agent.config.evaluator.prunes:
            metrics |= endgames.pruning_harm(agent, solved)
        metrics |= endgames.pruned_share(agent)
    return metrics, forfeits


def _simulations(agent: Agent, evaluation: Evaluation) -> int | None:
    """Return the simulations a move that both the agent and `mcts` get."""
    if evaluation.simulations:
        return evaluation.simulations
    if isinstance(agent, SearchAgent):
        return agent.config.search.simulations
    return Evaluation().simulations
