"""An opening book from long searches, grown where games are likeliest to go.

Source: the idea of Lincke, "Strategies for the Automatic Construction of Opening Books" (2000).
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Literal

from pydantic import Field

from noughts.agents.searching import SearchAgent
from noughts.games.catalog import get_game, new_game
from noughts.learn.learner import Context, Snapshot
from noughts.learn.search.learner import SearchEntry
from noughts.learn.search.lines import Line, canonical, images
from noughts.support.progress import progress
from noughts.support.settings import Simulations

# The opponent's replies are ranked by a search that is this many times shorter.
REPLY_SHARE = 20


class DeepBook(SearchEntry):
    """A searching agent with a book of its own making. It takes all that a `search` takes."""

    algorithm: Literal["deep_book"]  # type: ignore[assignment]
    positions: int = Field(default=200, ge=1, le=100_000)
    """Positions in the book, up to symmetry."""
    book_simulations: Simulations = 500_000
    """Simulations for each."""
    reply_temperature: float = Field(default=0.05, ge=0.01, le=100)
    """The opponent is taken to play a move that is worse by this much e times less often."""
    o_weight: float = Field(default=3.0, ge=0, le=1000)
    """How much more a line as O counts than one as X. Both start with X's best first move."""

    def learn(self, context: Context) -> Iterator[Snapshot]:
        agent = self.assembled(context)
        book: dict[str, str] = {}
        lines = islice(self._best_lines(replace(agent, book={})), self.positions)
        for line in progress(lines, "Searching", self.positions):
            for *before, move in images(context.game, line):
                book.setdefault(new_game(self.game, moves=before).board, move)
        metrics = {"book/boards": float(len(book))}
        yield Snapshot(None, replace(agent, book=agent.book | book), metrics)

    def _best_lines(self, agent: SearchAgent) -> Iterator[Line]:
        """Yields lines that end in our best move. The likeliest to be met come first."""
        game = get_game(self.game)
        done: set[str] = set()
        # The heap gives its least item first, so it holds each line's chance with a minus sign.
        waiting: list[tuple[float, Line]] = [(-1.0, ())]
        while waiting:
            priority, line = heapq.heappop(waiting)
            position = new_game(self.game, moves=line)
            board = canonical(game, line)
            if position.result is not None or board in done:
                continue
            done.add(board)
            searcher = agent.fresh(agent.seed).searcher
            searcher.search(position, simulations=self.book_simulations)
            best = (*line, searcher.best_move)
            yield best
            if not line:
                # Our lines as O start from the same first move.
                heapq.heappush(waiting, (-self.o_weight, best))
            for reply, chance in self._replies(agent, best):
                heapq.heappush(waiting, (priority * chance, reply))

    def _replies(self, agent: SearchAgent, line: Line) -> list[tuple[Line, float]]:
        """Extends a line by each reply, with its chance. Symmetric replies count as one."""
        position = new_game(self.game, moves=line)
        if position.result is not None:
            return []
        searcher = agent.as_judge().fresh(agent.seed).searcher
        searcher.search(position, simulations=self.book_simulations // REPLY_SHARE + 1)
        lines: dict[str, Line] = {}
        weights: dict[str, float] = defaultdict(float)
        for move, report in searcher.reports().items():
            board = canonical(get_game(self.game), (*line, move))
            lines[board] = (*line, move)
            weights[board] += math.exp((report.value or 0) / self.reply_temperature)
        total = sum(weights.values())
        return [(lines[board], weight / total) for board, weight in weights.items()]
