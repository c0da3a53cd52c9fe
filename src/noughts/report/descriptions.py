"""A line on what each agent is, from the settings that it was really made with."""

from typing import Any

from noughts.learn.choices import MODEL_FREE
from noughts.report.result import Result
from noughts.support.grid import label_of

_BUILT_IN = {
    "random": "Plays any legal move",
    "perfect": "Minimax: never errs, and sets no traps",
    "heuristic": "Sound rules: win, block, fork, centre, corner",
    "heuristic_classic": "Published rules, with a faulty test for forks",
}
_LEARNED = {
    "monte_carlo": "Monte Carlo control, {episodes:,} games against {opponent}",
    "sarsa": "SARSA, {episodes:,} games against {opponent}",
    "q_learning": "Q-learning, {episodes:,} games against {opponent}",
    "expected_sarsa": "Expected SARSA, {episodes:,} games against {opponent}",
    "double_q_learning": "Double Q-learning, {episodes:,} games against {opponent}",
    "afterstate_td": "TD on afterstates, {episodes:,} games against {opponent}",
    "estimator": "{estimator}, imitating {dataset}",
    "mlp": "A neural network, imitating {dataset}",
    "dqn": "Double DQN, {steps:,} moves against {opponent}",
    "ppo": "PPO, {steps:,} moves against {opponent}",
    "alphazero": "AlphaZero, {steps:,} moves of self-play, with {play_simulations:,} simulations",
    "custom": "Your own {source}",
    "selfplay": "A search on an NNUE, from {generations:,} generations of self-play",
}
_SEARCHES = {
    "none": "MCTS on {playout} playouts",
    "threshold": "MCTS on the moves that {net} rates highly",
    "bias": "MCTS, biased by {net}",
    "top_k": "MCTS on the top {top_k} cells of {net}",
}
_SEARCH_EXTRAS = {"spsa": ", tuned by SPSA", "deep_book": ", with its own book"}


def describe(agent: Result) -> str:
    params = _with_short_names(agent.record.params)
    algorithm = params["algorithm"]
    if algorithm == "value_iteration":
        template = _value_iteration(params)
    elif agent.record.family == "search":
        template = _search(params)
    else:
        template = (_BUILT_IN | _LEARNED).get(algorithm, "Learned by {algorithm}")
    if params.get("start", "none") != "none":
        template += " on top of {start}"
    text = template.format_map(params)
    if algorithm in MODEL_FREE:
        returns = {key: params[key] for key in ("n_steps", "trace") if params.get(key) is not None}
        if returns:
            text += f", with {label_of(returns)}"
    if "plays" in params:
        text += f", at {label_of(params['plays'])}"
    if "tuned" in params:
        text += f", tuned to {label_of(params['tuned'])}"
    return f"{text}."


def _value_iteration(params: dict[str, Any]) -> str:
    template = "Value iteration against {opponent}"
    if params["safe"]:
        template += ", among the moves that can't lose"
    if params["choose"] == "most_harm":
        template += ", moving to the opponent's worst board"
    return template


def _search(params: dict[str, Any]) -> str:
    template = _SEARCHES.get(params.get("guide", ""), "MCTS, guided by {net}")
    if params.get("method") == "alpha_beta":
        template = template.replace("MCTS", "Alpha-beta")
    return template + _SEARCH_EXTRAS.get(params["algorithm"], "")


def _with_short_names(params: dict[str, Any]) -> dict[str, Any]:
    """Shorten `models/random` to `random`, and an estimator's import path to its class."""
    short = dict(params)
    for key in ("opponent", "dataset", "net", "start"):
        if key in params:
            short[key] = str(params[key]).rpartition("/")[2]
    if short.get("opponent") == "self":
        short["opponent"] = "itself"
    if "estimator" in params:
        short["estimator"] = str(params["estimator"]).rpartition(".")[2]
    return short
