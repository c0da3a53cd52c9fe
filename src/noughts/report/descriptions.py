"""A line on what each agent is, from the settings that it was really made with."""

from typing import Any

from noughts.report.lab import Result
from noughts.support.grid import label_of

_FIXED = {
    "random": "Plays any legal move",
    "perfect": "Minimax: never errs, and sets no traps",
    "heuristic": "Sound rules: win, block, fork, centre, corner",
    "heuristic_classic": "Published rules, with a faulty test for forks",
}
_LEARNED = {
    "monte_carlo": "Monte Carlo control, {episodes:,} games against {opponent}",
    "sarsa": "SARSA, {episodes:,} games against {opponent}",
    "q_learning": "Q-learning, {episodes:,} games against {opponent}",
    "estimator": "{estimator}, imitating {dataset}",
    "mlp": "A neural network, imitating {dataset}",
    "dqn": "Double DQN, {steps:,} moves against {opponent}",
    "ppo": "PPO, {steps:,} moves against {opponent}",
    "alphazero": "AlphaZero, {steps:,} moves of self-play, with {play_simulations:,} simulations",
    "custom": "Your own {source}",
    "selfplay": "A search on an NNUE, from {generations:,} generations of self-play",
}
_GUIDES = {
    "none": "MCTS on {playout} playouts",
    "threshold": "MCTS on the moves that {net} rates highly",
    "bias": "MCTS, biased by {net}",
    "top_k": "MCTS on the top {top_k} cells of {net}",
}


def describe(agent: Result) -> str:
    params = _readable(agent.record.params)
    algorithm = params["algorithm"]
    if algorithm == "value_iteration":
        text = "Value iteration against {opponent}"
        text += ", among the moves that can't lose" * params["safe"]
        text += ", moving to the opponent's worst board" * (params["choose"] == "most_harm")
    elif agent.record.family == "search":
        text = _GUIDES.get(params.get("guide", ""), "MCTS, guided by {net}")
        text = text.replace("MCTS", "Alpha-beta") if params.get("method") == "alpha_beta" else text
        text += {"spsa": ", tuned by SPSA", "deep_book": ", with its own book"}.get(algorithm, "")
    else:
        text = (_FIXED | _LEARNED).get(algorithm, "Learned by {algorithm}")
    point = f", at {label_of(params['plays'])}" if "plays" in params else ""
    return f"{text.format_map(params)}{point}."


def _readable(params: dict[str, Any]) -> dict[str, Any]:
    names = {
        key: str(params[key]).rpartition("/")[2]
        for key in ("opponent", "dataset", "net")
        if key in params
    }
    names |= {"opponent": "itself"} if names.get("opponent") == "self" else {}
    return params | names | {"estimator": str(params.get("estimator")).rpartition(".")[2]}
