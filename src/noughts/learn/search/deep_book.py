"""An opening book from long searches, grown where games are likeliest to go, and where O loses.

Sources: the ideas of Lincke, "Strategies for the Automatic Construction of Opening Books" (2000),
and of Buro, "Toward Opening Book Learning" (1999).
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Literal

from pydantic import Field

from noughts.agents.referee import Referee
from noughts.agents.searching import SearchAgent
from noughts.games.catalog import get_game, new_game
from noughts.learn.learner import Context, Snapshot
from noughts.learn.search.learner import SearchEntry
from noughts.learn.search.lines import Line, canonical, images
from noughts.support.progress import progress
from noughts.support.seeds import derive, generator
from noughts.support.settings import Simulations

# The opponent's replies are ranked by a search that is this many times shorter.
REPLY_SHARE = 20
# In the games that test the defence, X has this many times O's simulations.
HANDICAP = 4
# A position that is worth less than this to O is past saving.
LOST = -0.8


class DeepBook(SearchEntry):
    """A searching agent with a book of its own making. It takes all that a `search` takes."""

    algorithm: Literal["deep_book"]  # type: ignore[assignment]
    positions: int = Field(default=200, ge=0, le=100_000)
    """Positions on the likeliest lines, up to symmetry. They replace those of `book`."""
    book_simulations: Simulations = 500_000
    """Simulations for each."""
    reply_temperature: float = Field(default=0.05, ge=0.01, le=100)
    """The opponent is taken to play a move that is worse by this much e times less often."""
    o_weight: float = Field(default=3.0, ge=0, le=1000)
    """How much more a line as O counts than one as X. Both start with X's best first move."""
    defence_games: int = Field(default=0, ge=0, le=100_000)
    """Games that it then plays as O. After each loss, the book grows up to its first mistake."""
    defence_simulations: Simulations = 15_000
    """O's simulations in those games. X has four times as many."""

    def learn(self, context: Context) -> Iterator[Snapshot]:
        agent = self.assembled(context)
        bookless = replace(agent, book={})
        book: dict[str, str] = {}
        lines = islice(self._best_lines(bookless), self.positions)
        for line in progress(lines, "Searching", self.positions):
            self._enter(line, book)
        book = agent.book | book
        for number in progress(range(self.defence_games), "Defending", self.defence_games):
            lost_game = self._lost_game(bookless, book, derive(context.seed, "defence", number))
            self._mend(bookless, book, lost_game)
        metrics = {"book/boards": float(len(book))}
        yield Snapshot(None, replace(agent, book=book), metrics)

    def _enter(self, line: Line, book: dict[str, str]) -> None:
        """Puts a line's last move into the book, in every symmetry."""
        for *before, move in images(get_game(self.game), line):
            book.setdefault(new_game(self.game, moves=before).board, move)

    def _lost_game(self, agent: SearchAgent, book: dict[str, str], seed: int) -> Line:
        """Plays O from the book against a stronger X with none. Returns the moves, if O loses."""
        # With the same simulations, every game would be the same one.
        x_share, o_share = generator(seed, "shares").uniform(0.5, 1.5, 2)
        x = agent.changed(simulations=math.ceil(x_share * HANDICAP * self.defence_simulations))
        o = agent.changed(simulations=math.ceil(o_share * self.defence_simulations))
        o = replace(o, book=book)
        # X opens as the book does, if that has a first move.
        first_move = book.get(new_game(self.game).board)
        referee = Referee(self.game, [first_move] if first_move else [])
        result = referee.play({"x": x.fresh(seed), "o": o.fresh(seed)})
        return tuple(referee.moves) if result == "x" else ()

    def _mend(self, agent: SearchAgent, book: dict[str, str], lost_game: Line) -> None:
        """Searches O's moves beyond the book, until it finds a better one or the game is lost."""
        for ply in range(1, len(lost_game), 2):
            position = new_game(self.game, moves=lost_game[:ply])
            if position.board in book:
                continue
            searcher = agent.fresh(agent.seed).searcher
            searcher.search(position, simulations=self.book_simulations)
            best = searcher.best_move
            if (searcher.reports()[best].value or 0) < LOST:
                return
            self._enter((*lost_game[:ply], best), book)
            if best != lost_game[ply]:
                return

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
