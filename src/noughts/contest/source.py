"""Puts the parts in this folder, an agent's settings and its weights into one small file."""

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

MAX_LENGTH, MOST_BOARDS = 100_000, 15_000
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


def source_of(agent: Agent, move_time: float) -> str:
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
    shape, tuning = Shape(**agent.net.shape), agent.config.tuning
    hidden = shape.hidden + -shape.hidden % SECOND_UNITS
    weights = shape.filled_out(agent.net.arrays, hidden)
    tuning |= agent.config.evaluator.model_dump(include={"second_look", "free_move_penalty"})
    constants = {key.upper(): tuning[key] for key in tuning if key != "estimate_weight"}
    constants |= {"SECOND_LAYER": int(shape.second_layer)}
    constants |= {"HIDDEN": hidden, "COUNT_RULES": int(agent.game == "ultimate-count")}
    constants |= {"MOVE_TIME": move_time, "FIRST_MOVE_TIME": FIRST_MOVE_TURNS * move_time}
    constants |= {"KEEP_AFTER": agent.config.search.keep_after}
    constants |= {"FIRST_SPREAD": max(tuning["prior_visits"], 1) ** -0.5}
    head_bias = f"const float HEAD_BIAS[]={{{','.join(map(str, weights['head_bias'].ravel()))}}};"
    both_layers = np.vstack([weights["bias"], *weights["heads"]])
    by_layer = np.pad(both_layers, ((0, 0), (0, hidden - SECOND_UNITS))).reshape(-1, hidden)
    code = "".join(Path(__file__).with_name(f"{part}.cpp").read_text("utf-8") for part in PARTS)
    code, step = _tightened(code).replace("BOOK", book_text(agent.book)), 1
    while True:
        rows = np.vstack([np.rint(weights["rows"] / step), weights["second"], by_layer])
        text = pack(rows.astype(np.int64))
        settings = "".join(map(_constant, (constants | {"STEP": step}).items()))
        source = f"{HEAD}{settings}{head_bias}{code.replace('WEIGHTS', text)}\n"
        if len(source) <= MAX_LENGTH:
            return source
        step += 1
        notice(f"{len(source):,} characters are too many. Rounding weights to multiples of {step}.")


def _constant(item: tuple[str, float]) -> str:
    return f"const {type(item[1]).__name__} {item[0]}={item[1]};"


def _tightened(code: str) -> str:
    """With no comments, and only the spaces and line breaks that the compiler needs."""
    lines = (line.strip() for line in re.sub("//.*", "", code).splitlines())
    joined = "".join(f"\n{line}\n" if line.startswith("#") else f"{line} " for line in lines)
    return re.sub(r"(?<=[^\w+-]) +| +(?=[^\w+-])|(?<=\w) +(?=[+-])|(?<=[+-]) +(?=\w)", "", joined)
