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
from noughts.games.game import get_game, new_game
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
        agent, book = self.assembled(context), dict[str, str]()
        lines = islice(self._best_lines(replace(agent, book={})), self.positions)
        for line in progress(lines, "Searching", self.positions):
            for *before, move in images(context.game, line):
                book.setdefault(new_game(self.game, moves=before).board, move)
        metrics = {"book/boards": float(len(book))}
        yield Snapshot(None, replace(agent, book=agent.book | book), metrics)

    def _best_lines(self, agent: SearchAgent) -> Iterator[Line]:
        """Each ends in our best move. The likeliest to be met come first."""
        game, done = get_game(self.game), set[str]()
        waiting: list[tuple[float, Line]] = [(-1.0, ())]
        while waiting:
            priority, line = heapq.heappop(waiting)
            position, board = new_game(self.game, moves=line), canonical(game, line)
            if position.result is not None or board in done:
                continue
            done.add(board)
            searcher = agent.fresh(agent.seed).searcher
            searcher.search(position, simulations=self.book_simulations)
            yield (best := (*line, searcher.best_move))
            if not line:
                heapq.heappush(waiting, (-self.o_weight, best))
            for reply, chance in self._replies(agent, best):
                heapq.heappush(waiting, (priority * chance, reply))

    def _replies(self, agent: SearchAgent, line: Line) -> list[tuple[Line, float]]:
        """Symmetric ones count as one."""
        game, searcher = get_game(self.game), agent.as_judge().fresh(agent.seed).searcher
        if (position := new_game(self.game, moves=line)).result is not None:
            return []
        searcher.search(position, simulations=self.book_simulations // REPLY_SHARE + 1)
        weights, lines = defaultdict[str, float](float), dict[str, Line]()
        for move, report in searcher.reports().items():
            lines[board := canonical(game, (*line, move))] = (*line, move)
            weights[board] += math.exp((report.value or 0) / self.reply_temperature)
        return [(lines[at], weight / sum(weights.values())) for at, weight in weights.items()]
