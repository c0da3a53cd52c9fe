"""The numbers that the C++ takes from Python: the shape of the net, and the search's settings."""

from collections.abc import Mapping

import numpy as np

from noughts.agents.protocols.lowest_league import WIN_DISCOUNT
from noughts.agents.searching import SearchAgent
from noughts.search import mcts
from noughts.search.nnue import encoder, features, patterns, shape

Constants = dict[str, int | float | np.float32]
"""Each has the type that Python's search computes it in, so that both round alike."""

# Two pools of this many nodes take 128 MB, which the first move has time to claim.
MOST_NODES = 2_000_000
# The first move has ten times as long, of which starting the program takes some.
FIRST_MOVE_TURNS = 7
_GREATEST_INT = 2**31 - 1
_CPP_TYPES = {int: "int", float: "double", np.float32: "float"}


def of_net(hidden: int, *, second_layer: bool) -> Constants:
    """Return the net's sizes, and where each block of its inputs and each output is."""
    blocks = {f"{name.upper()}_AT": first for name, first in features.first_inputs().items()}
    outputs = {f"{name.upper()}_OUTPUT": index for index, name in enumerate(shape.OUTPUTS)}
    return {
        **blocks,
        **outputs,
        "BOARD_INPUTS": features.input_counts()[0],
        "PATTERNS": patterns.PATTERNS,
        "WON": patterns.WON,
        "LOST": patterns.LOST,
        "FULL": patterns.FULL,
        "FIRST_OPEN": patterns.FIRST_OPEN,
        "DISTANCES": patterns.DISTANCES,
        "STANDINGS": patterns.STANDINGS,
        "EXIT_COUNTS": features.EXIT_COUNTS,
        "TAKING_LEVELS": features.TAKING_LEVELS,
        "HEADS": features.HEADS,
        "ENCODER_UNITS": encoder.ENCODER_UNITS,
        "CODES": encoder.CODES,
        "ENCODER_SHIFT": encoder.ENCODER_SHIFT,
        "ENCODER_TOP": encoder.ENCODER_TOP,
        "HIDDEN": hidden,
        "HIDDEN_ONE": shape.HIDDEN_ONE,
        "SECOND_LAYER": int(second_layer),
        "SUMS": shape.SUMS,
        "SECOND_UNITS": shape.SECOND_UNITS,
        "SECOND_SHIFT": shape.SECOND_SHIFT,
        "OUTPUTS": len(shape.OUTPUTS),
        "OUTPUT_SCALE": shape.OUTPUT_SCALE,
    }


def of_search(agent: SearchAgent, move_time: float) -> Constants:
    """Return how the agent searches, and for how long. Times are in milliseconds."""
    search = agent.config.search
    settings = agent.config.to_store()
    in_single_precision = (
        "exploration",
        "minimax",
        "greedy_backup",
        "puct",
        "puct_growth",
        "temperature",
        "volatility",
        "value_weighting",
        "fpu_reduction",
        "contempt",
        "second_look",
        "free_move_penalty",
    )
    return {
        **{key.upper(): np.float32(settings[key]) for key in in_single_precision},
        "BURST": float(search.burst),
        "CONFIDENCE_BOUND": float(search.confidence_bound),
        "EXPAND_AFTER": search.expand_after,
        "PRIOR_VISITS": search.prior_visits,
        "FIRST_UNCERTAINTY": np.float32(max(search.prior_visits, 1) ** -0.5),
        "REUSE": int(search.reuse),
        "KEEP_AFTER": search.keep_after,
        "POOL": min(search.nodes, MOST_NODES),
        "SIMULATIONS": search.simulations if agent.capped else _GREATEST_INT,
        "LONGEST_BURST": mcts.LONGEST_BURST,
        "TABLE_VISITS": mcts.TABLE_VISITS,
        "LOG_TABLE_VISITS": mcts.LOG_TABLE_VISITS,
        "HOPELESS": np.float32(mcts.HOPELESS),
        "SEED": agent.seed,
        "COUNT_RULES": int(agent.game == "ultimate-count"),
        "WIN_DISCOUNT": WIN_DISCOUNT,
        "MOVE_TIME": float(move_time),
        "FIRST_MOVE_TIME": float(FIRST_MOVE_TURNS * move_time),
    }


def declarations(constants: Mapping[str, int | float | np.float32]) -> str:
    """Write the constants as C++, with one statement for those of each type."""
    statements = []
    for kind, name_in_cpp in _CPP_TYPES.items():
        names = [f"{name}={value!s}" for name, value in constants.items() if type(value) is kind]
        statements.append(f"const {name_in_cpp} {','.join(names)};")
    return "".join(statements)
