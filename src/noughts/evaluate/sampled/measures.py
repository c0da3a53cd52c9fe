"""What the training stage measures: games against fixed baselines, and solved endgames."""

import json
import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from noughts.agents.agent import Agent
from noughts.agents.searching import SearchAgent, mcts
from noughts.agents.terms import Terms
from noughts.agents.uniform import RandomAgent
from noughts.evaluate.sampled import endgames
from noughts.evaluate.sampled.match import MatchPlan, play_match
from noughts.evaluate.sampled.statistics import ELO_LIMIT, expected_score
from noughts.games.game import Seat, get_game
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
    """Its settings are spelled out, so that tuning `mcts` moves no baseline."""
    search = Search(
        simulations=simulations, exploration=1.0, expand_after=1, prior_visits=0, burst=0
    )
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
    plies = get_game(agent.game).opening_plies if agent.takes_openings(None) else 0
    plan = MatchPlan((games + 1) // 2, plies, seed)
    figures = play_match(agent, opponent, plan, keep).figures()
    return {f"vs_{opponent.name}/{key}": figures[key] for key in figures if "forfeit" not in key}


def baselines(game: GameName) -> list[Agent]:
    """Weakest first."""
    return [RandomAgent(game=game, name="random"), *(textbook_search(game, n) for n in (100, 2000))]


def of_snapshot(agent: Agent, evaluation: Evaluation, seed: int) -> Metrics:
    figures = Metrics()
    for opponent in baselines(agent.game)[0 if evaluation.every_baseline else -1 :]:
        figures |= against(agent, opponent, evaluation.snapshot_games, seed)
    wanted = ("score", "score_low", "score_high", "elo", "elo_low", "elo_high")
    rating = {f"rating/{key}": figures[f"vs_uniform_2000/{key}"] for key in wanted}
    scores = {key: value for key, value in figures.items() if "/score" in key}
    return rating | (scores if evaluation.every_baseline else {})


def of_rivalry(
    agent: Agent, rival: Agent, rival_metrics: Metrics, games: int, seed: int
) -> Metrics:
    """A rating from a match against an earlier snapshot, whose own figures are given."""
    figures = against(agent, replace(rival, name="rival"), games, seed)
    gain = {end: figures[f"vs_rival/elo{end}"] for end in ("", "_low", "_high")}
    metrics = {f"gain/elo{end}": elo for end, elo in gain.items()}
    for end, sign in (("", 0), ("_low", -1), ("_high", 1)):
        # The two matches are independent, so their margins add in squares.
        margin = math.hypot(
            gain[end] - gain[""], rival_metrics[f"rating/elo{end}"] - rival_metrics["rating/elo"]
        )
        elo = min(
            max(rival_metrics["rating/elo"] + gain[""] + sign * margin, -ELO_LIMIT), ELO_LIMIT
        )
        metrics |= {f"rating/elo{end}": elo, f"rating/score{end}": expected_score(elo)}
    return metrics


def of_result(agent: Agent, evaluation: Evaluation, seed: int, folder: Path) -> Metrics:
    game, own = (
        agent.game,
        agent.config.search.simulations if isinstance(agent, SearchAgent) else None,
    )
    terms = Terms(simulations=evaluation.simulations or own or Evaluation.simulations)
    agent, metrics, forfeits = agent.under(terms), Metrics(), list[str]()
    matches: list[tuple[Agent, int]] = [(mcts(get_game(game)).under(terms), evaluation.mcts_games)]
    matches += [(opponent, evaluation.baseline_games) for opponent in baselines(game)]

    def keep(record: GameRecord) -> None:
        text.write(record.line())
        forfeits.extend(filter(None, [record.forfeit]))

    with writing(folder / GAMES_FILE) as text:
        for opponent, games in matches:
            metrics |= against(agent, opponent, games, seed, keep)
    if forfeits:
        metrics["games/forfeits"] = len(forfeits)
        notice(f"{agent.name} forfeited {len(forfeits)} games. In the first, {forfeits[0]}")
    solved = endgames.solved_endgames(game)
    if agent.takes_openings(None):
        metrics |= endgames.grade(agent, solved)
    if isinstance(agent, SearchAgent) and not forfeits:
        metrics |= endgames.pruning_harm(agent, solved) if agent.config.evaluator.prunes else {}
        metrics |= endgames.pruned_share(agent)
    return metrics


def report_card(agent: Agent, games: int, seats: Sequence[Seat]) -> dict[str, object]:
    """What stands in for an exact grade. Games come in pairs, so it is for both seats."""
    with tempfile.TemporaryDirectory() as folder:
        metrics = of_result(agent, Evaluation(0, games, games, simulations=None), 1, Path(folder))
        lost = _first_forfeit(Path(folder, GAMES_FILE))
    card: dict[str, object] = {**metrics, "exact": False, "status": "partial" if lost else "ok"}
    if lost:
        card["error"] = f"It forfeited {metrics['games/forfeits']} games. In the first, {lost}"
    if agent.doubts:
        card |= {"status": "incomplete", "note": " ".join(agent.doubts)}
    return card


def _first_forfeit(games_file: Path) -> str | None:
    tags = (json.loads(line.partition("#")[2]) for line in games_file.read_text().splitlines())
    return next((tag["forfeit"] for tag in tags if "forfeit" in tag), None)
