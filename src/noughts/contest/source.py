"""Puts the parts in this folder, an agent's settings and its weights into one small file."""

import math
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from noughts.agents.agent import Agent
from noughts.agents.searching import SearchAgent
from noughts.contest import constants
from noughts.contest.book import IMAGES, book_text
from noughts.contest.packing import pack
from noughts.search.nnue.evaluator import Nnue
from noughts.search.nnue.shape import SECOND_UNITS, Arrays, Shape
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice

MAX_LENGTH = 100_000
# This much is left for the comment that the command signs the file with.
ROOM_TO_SIGN = 40
MOST_BOARDS = 15_000
# The contest gives no -O flag. Fused multiply-adds are left out, since they round differently from
# Python's search.
HEAD = """\
#pragma GCC optimize("O3,inline,no-math-errno")
#pragma GCC target("avx2,bmi,bmi2,popcnt")
#include <immintrin.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
"""
PARTS = ("unpack", "rules", "net", "search", "book", "lowest_league", "main")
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
    head_bias = f"const float HEAD_BIAS[]={{{','.join(map(str, weights['head_bias'].ravel()))}}};"
    numbers = constants.of_net(hidden, second_layer=shape.second_layer)
    numbers |= constants.of_search(agent, move_time)

    code = "".join(Path(__file__).with_name(f"{part}.cpp").read_text("utf-8") for part in PARTS)
    code = _minified(code).replace("IMAGES", IMAGES).replace("BOOK", book_text(agent.book))
    step = 1
    while True:
        matrix, layout = _weight_matrix(weights, step)
        declarations = constants.declarations(numbers | layout)
        source = f"{HEAD}{declarations}{head_bias}{code.replace('WEIGHTS', pack(matrix))}\n"
        if len(source) + ROOM_TO_SIGN <= MAX_LENGTH:
            return source
        step += 1
        notice(f"{len(source):,} characters are too many. Rounding weights to multiples of {step}.")


def _weight_matrix(weights: Arrays, step: int) -> tuple[NDArray[np.int64], constants.Constants]:
    """Stack the weights, those of the inputs in units of `step`, and say where each kind starts."""
    hidden = weights["rows"].shape[1]

    def padded(array: NDArray[np.int16]) -> NDArray[np.int16]:
        return np.pad(array, ((0, 0), (0, hidden - array.shape[1])))

    def by_layer(array: NDArray[np.int16]) -> NDArray[np.int16]:
        """Give each layer's units a row of their own, padded to the first one's width."""
        vectors = array.reshape(-1, hidden + SECOND_UNITS)
        return np.pad(vectors, ((0, 0), (0, hidden - SECOND_UNITS))).reshape(-1, hidden)

    blocks = {
        "INPUT_ROW": np.rint(weights["rows"] / step),
        "SECOND_ROW": weights["second"],
        "BIAS_ROW": by_layer(weights["bias"]),
        "HEADS_ROW": by_layer(weights["heads"]),
        "CODE_ROW": weights["encoder.boards"],
        "ENCODER_FIRST_ROW": padded(weights["encoder.first"]),
        "ENCODER_SECOND_ROW": padded(weights["encoder.second"]),
    }
    layout: constants.Constants = {"STEP": step}
    rows = 0
    for name, block in blocks.items():
        layout[name] = rows
        rows += len(block)
    layout["ROWS"] = rows
    return np.vstack(list(blocks.values())).astype(np.int64), layout


def _minified(code: str) -> str:
    """Take out the comments, and the spaces and line breaks that the compiler does not need."""
    lines = (line.strip() for line in re.sub("//.*", "", code).splitlines())
    joined = "".join(f"\n{line}\n" if line.startswith("#") else f"{line} " for line in lines)
    return _NEEDLESS_SPACES.sub("", joined)
