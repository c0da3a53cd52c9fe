"""The champion's speed and memory, beside those of its baseline, `champion_v1`."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

from noughts.agents.builtin import load_builtin
from noughts.agents.names import CHAMPIONS
from noughts.agents.searching import SearchAgent
from noughts.bench.timing import Comparison, Figures, Work
from noughts.games.catalog import new_game
from noughts.search.searcher import TreeSearcher

SIMULATIONS = 30_000
LINE = "44 33 00 12 48 46 40 42 38 08 16 32 06 22 88 67 24 73 50 81 84 83 61 04 23 80 62 26 60 02"
A_GAME = """import sys, noughts
agent = noughts.load_agent(sys.argv[1], "ultimate-count")
position = noughts.new_game("ultimate-count", moves="44 33 00")
while position.result is None:
    position = position.play(agent.move(position, move_time=90))
"""


def comparisons() -> dict[str, Comparison]:
    ours, first = map(_positions_valued, CHAMPIONS)
    return {"champion_positions": Comparison(ours, first)}


def _positions_valued(name: str) -> Work:
    """Search from five points of one game, and count the positions that the net values."""
    agent = load_builtin(name, "ultimate-count").changed(reuse=False)
    assert isinstance(agent, SearchAgent)
    # Each net has a kernel of its own, which must not be compiled while it is timed.
    agent.warm_up()
    searcher = agent.searcher
    assert isinstance(searcher, TreeSearcher)
    moves = LINE.split()
    positions = [new_game(agent.game, moves=moves[:ply]) for ply in range(6, len(moves) + 1, 6)]

    def search() -> int:
        valued = 0
        for position in positions:
            searcher.search(position, simulations=SIMULATIONS)
            valued += int(searcher.tree.size[0])
        return valued

    return search


def peak_memory() -> Figures:
    """Watch a process that plays a whole game at 90 ms a move, once its kernels are cached."""
    ours, first = map(_peak_megabytes, CHAMPIONS)
    return {"ours": ours, "peer": first, "ratio": first / ours}


def _peak_megabytes(name: str) -> float:
    peak = 0
    with subprocess.Popen([sys.executable, "-c", A_GAME, name]) as child:
        while child.poll() is None:
            with suppress(psutil.Error):
                # On Windows a virtual environment's Python starts the real one.
                watched = psutil.Process(child.pid)
                for process in [watched, *watched.children()]:
                    peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, name)
    return peak / 1e6
