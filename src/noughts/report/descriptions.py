"""A sentence on what each agent is, from the settings that it was really made with."""

from typing import Any

from noughts.learn.choices import MODEL_FREE
from noughts.report.result import Result
from noughts.report.wording import counted
from noughts.support.grid import label_of

_BUILT_IN = {
    "random": "It plays any legal move",
    "perfect": "It looks ahead to the end, never errs, and sets no traps",
    "heuristic": "It follows sound rules: win, block, fork, centre, corner",
    "heuristic_classic": "It follows published rules, whose test for forks is faulty",
}
_LEARNED = {
    "monte_carlo": "It learned by Monte Carlo control, in {episodes} against {opponent}",
    "sarsa": "It learned by SARSA, in {episodes} against {opponent}",
    "q_learning": "It learned by Q-learning, in {episodes} against {opponent}",
    "expected_sarsa": "It learned by Expected SARSA, in {episodes} against {opponent}",
    "double_q_learning": "It learned by Double Q-learning, in {episodes} against {opponent}",
    "afterstate_td": "It learned by TD on afterstates, in {episodes} against {opponent}",
    "estimator": "It is scikit-learn's {estimator}, trained to copy {moves} in {dataset}",
    "mlp": "It is a neural network, trained to copy {moves} in {dataset}",
    "dqn": "It learned by Double DQN, in {steps} against {opponent}",
    "ppo": "It learned by PPO, in {steps} against {opponent}",
    "alphazero": "It learned by AlphaZero, in {steps} against itself, and plays with "
    "{play_simulations} a move",
    "custom": "It is your own {source}",
    "selfplay": "It searches with a small neural network, trained for {generations} against itself",
}
_SEARCHES = {
    "none": "It searches by MCTS, with {playout} playouts",
    "threshold": "It searches by MCTS, among the moves that {net} rates highly",
    "bias": "It searches by MCTS, and favours the moves that {net} rates highly",
    "top_k": "It searches by MCTS, among the top {top_k} of {net}",
}
_SEARCH_EXTRAS = {"spsa": ", tuned by SPSA", "deep_book": ", with its own book"}
_ROWS = {"won_games": "the moves of the won games", "winner_moves": "the winners' moves"}
# These settings are counts, and this is what each one counts.
_NOUNS = {
    "episodes": "games",
    "steps": "moves",
    "play_simulations": "simulations",
    "generations": "generations",
    "top_k": "choices",
}


def describe(agent: Result) -> str:
    params = _with_short_names(agent.record.params)
    algorithm = params["algorithm"]
    if algorithm == "value_iteration":
        template = _value_iteration(params)
    elif agent.record.family == "search":
        template = _search(params)
    else:
        template = (_BUILT_IN | _LEARNED).get(algorithm, "It learned by {algorithm}")
    if params.get("augment"):
        template += " and their mirror images and rotations"
    if params.get("start", "none") != "none":
        template += ", starting from {start}"
    text = template.format_map(params)
    if algorithm in MODEL_FREE:
        returns = {key: params[key] for key in ("n_steps", "trace") if params.get(key) is not None}
        if returns:
            text += f", with {label_of(returns)}"
    if "plays" in params:
        text += f". Of the settings that it tried, {label_of(params['plays'])} is shown"
    if "tuned" in params:
        text += f", tuned to {label_of(params['tuned'])}"
    return f"{text}."


def _value_iteration(params: dict[str, Any]) -> str:
    template = "It planned by value iteration against {opponent}"
    if params["safe"]:
        template += ", among the moves that can't lose"
    if params["choose"] == "most_harm":
        template += ", and moves to the board that is worst for its opponent"
    return template


def _search(params: dict[str, Any]) -> str:
    template = _SEARCHES.get(params.get("guide", ""), "It searches by MCTS, guided by {net}")
    if params.get("method") == "alpha_beta":
        template = template.replace("MCTS", "alpha-beta")
    return template + _SEARCH_EXTRAS.get(params["algorithm"], "")


def _with_short_names(params: dict[str, Any]) -> dict[str, Any]:
    """Shorten `models/random` to `random`, and an estimator's import path to its class.

    A count gets its noun, as in `2,000 games`.
    """
    short = dict(params)
    short["moves"] = _ROWS.get(str(params.get("rows")), "the moves")
    for key, noun in _NOUNS.items():
        if isinstance(params.get(key), int):
            short[key] = counted(params[key], noun)
    for key in ("opponent", "dataset", "net", "start"):
        if key in params:
            short[key] = str(params[key]).rpartition("/")[2]
    if short.get("opponent") == "self":
        short["opponent"] = "itself"
    if short.get("opponent") == "random":
        short["opponent"] = "random play"
    if "estimator" in params:
        short["estimator"] = str(params["estimator"]).rpartition(".")[2]
    return short
