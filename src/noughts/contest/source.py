"""Puts the parts in this folder, an agent's settings and its weights into one small file."""

import math
import re
from pathlib import Path

import numpy as np

from noughts.agents.agent import Agent
from noughts.agents.searching import SearchAgent
from noughts.contest.book import book_text
from noughts.contest.packing import pack
from noughts.search.nnue.evaluator import Nnue
from noughts.search.nnue.shape import SECOND_UNITS, Shape
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice

MAX_LENGTH = 100_000
MOST_BOARDS = 15_000
# The contest gives no -O flag.
HEAD = """\
#pragma GCC optimize("O3,inline,no-math-errno")
#pragma GCC target("avx2,fma,bmi,bmi2,popcnt")
#include <immintrin.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
"""
PARTS = ("unpack", "rules", "net", "search")
# The first move has ten times as long, of which starting the program takes some.
FIRST_MOVE_TURNS = 7
# A space must stay between two words, and between two signs, as in `a - -b`.
_NEEDLESS_SPACES = re.compile(
    r"""
    (?<=[^\w+-])[ ]+           # after a symbol that is no sign
    | [ ]+(?=[^\w+-])          # before one
    | (?<=\w)[ ]+(?=[+-])      # between a word and a sign
    | (?<=[+-])[ ]+(?=\w)      # between a sign and a word
    """,
    re.VERBOSE,
)


def source_of(agent: Agent, move_time: float) -> str:
    """Return the C++ source of an agent, with its weights rounded as far as it takes to fit."""
    if not (
        isinstance(agent, SearchAgent) and agent.net and isinstance(agent.config.evaluator, Nnue)
    ):
        raise NoughtsError(
            f"{agent.name} has no self-play net. Try champion, or a `selfplay` entry."
        )
    if agent.config.search.method != "mcts":
        raise NoughtsError("A submission searches by MCTS alone. Add `:method=mcts` to the name.")
    if len(agent.book) > MOST_BOARDS:
        raise NoughtsError(f"A submission's book has at most {MOST_BOARDS:,} boards.")

    shape = Shape(**agent.net.shape)
    hidden = math.ceil(shape.hidden / SECOND_UNITS) * SECOND_UNITS
    weights = shape.filled_out(agent.net.arrays, hidden)
    # The bias and the output weights have a row for each layer, padded to the first one's width.
    both_layers = np.vstack([weights["bias"], *weights["heads"]])
    by_layer = np.pad(both_layers, ((0, 0), (0, hidden - SECOND_UNITS))).reshape(-1, hidden)
    head_bias = f"const float HEAD_BIAS[]={{{','.join(map(str, weights['head_bias'].ravel()))}}};"

    code = "".join(Path(__file__).with_name(f"{part}.cpp").read_text("utf-8") for part in PARTS)
    code = _minified(code).replace("BOOK", book_text(agent.book))
    constants = _constants(agent, shape, hidden, move_time)
    step = 1
    while True:
        rows = np.vstack([np.rint(weights["rows"] / step), weights["second"], by_layer])
        text = pack(rows.astype(np.int64))
        declarations = _declarations(constants | {"STEP": step})
        source = f"{HEAD}{declarations}{head_bias}{code.replace('WEIGHTS', text)}\n"
        if len(source) <= MAX_LENGTH:
            return source
        step += 1
        notice(f"{len(source):,} characters are too many. Rounding weights to multiples of {step}.")


def _constants(agent: SearchAgent, shape: Shape, hidden: int, move_time: float) -> dict[str, float]:
    """Return the agent's settings and sizes, under the names that the C++ gives them."""
    config = agent.config
    settings = config.tuning
    del settings["estimate_weight"]
    settings |= config.evaluator.model_dump(include={"second_look", "free_move_penalty"})
    return {
        **{key.upper(): value for key, value in settings.items()},
        "SECOND_LAYER": int(shape.second_layer),
        "HIDDEN": hidden,
        "COUNT_RULES": int(agent.game == "ultimate-count"),
        "MOVE_TIME": move_time,
        "FIRST_MOVE_TIME": FIRST_MOVE_TURNS * move_time,
        "KEEP_AFTER": config.search.keep_after,
        "FIRST_UNCERTAINTY": max(config.search.prior_visits, 1) ** -0.5,
    }


def _declarations(constants: dict[str, float]) -> str:
    # C++ has the same names as Python for `int` and `float`.
    return "".join(
        f"const {type(value).__name__} {name}={value};" for name, value in constants.items()
    )


def _minified(code: str) -> str:
    """Take out the comments, and the spaces and line breaks that the compiler does not need."""
    lines = (line.strip() for line in re.sub("//.*", "", code).splitlines())
    joined = "".join(f"\n{line}\n" if line.startswith("#") else f"{line} " for line in lines)
    return _NEEDLESS_SPACES.sub("", joined)
