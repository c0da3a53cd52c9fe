"""An opening book from simulated games, as in the bot of `search/ultimate/classic_net.py`."""

import functools
from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from noughts.agents.store import Stored
from noughts.games.catalog import new_game
from noughts.games.game import Game
from noughts.games.registry import GameName
from noughts.learn.learner import Context, Learner, Snapshot
from noughts.parallel.threads import ordered_map
from noughts.search.playouts import Playouts
from noughts.support.progress import progress
from noughts.support.seeds import derive


class OpeningBook(Learner):
    """The first move and the replies to every opening, chosen by simulated games."""

    headlines: ClassVar = ("book/x_wins",)

    algorithm: Literal["opening_book"] = "opening_book"
    game: GameName = "ultimate"
    games: int = Field(default=50_000, ge=1, le=10**9)
    """Games simulated after each first move, and after each reply."""
    playout: Literal["smart", "uniform"] = "smart"
    """How they are played."""

    def learn(self, context: Context) -> Iterator[Snapshot]:
        game = context.game
        lines = self.simulate_lines(game, context.seed)
        ranked = lines.sort_values("x_score", kind="stable")
        best = ranked[ranked["reply"] == ""].iloc[-1]
        book = {game.start.board: best["first"]}
        # The best reply to each first move that was simulated is carried to the others by symmetry.
        best_replies = ranked[ranked["reply"] != ""].groupby("first").head(1)
        for line in best_replies.to_dict("records"):
            for images in game.symmetries:
                first = images[game.actions[line["first"]]]
                reply = images[game.actions[line["reply"]]]
                book[game.start.play(first).board] = game.moves[reply]
        metrics = {f"book/{key}": float(best[key]) for key in ("x_wins", "o_wins", "x_score")}
        # A metric is a number, and only some games name their moves by one.
        if best["first"].isdecimal():
            metrics["book/first_move"] = int(best["first"])
        file = {"lines.csv": lines.to_csv(index=False, lineterminator="\n").encode()}
        yield Snapshot(None, Stored("book", game.name, {"book": book}, {}), metrics, file)

    def simulate_lines(self, game: Game, seed: int) -> pd.DataFrame:
        """Simulates each first move that no symmetry repeats, alone and with each reply to it."""
        firsts = [game.moves[action] for action in np.unique(game.symmetries.min(axis=0))]
        lines = [(move, reply) for move in firsts for reply in ["", *game.start.play(move).legal]]
        shares = ordered_map(functools.partial(self._simulate, seed), lines)
        results = np.array(list(progress(shares, "Simulating", len(lines))))
        table = pd.DataFrame(lines, columns=["first", "reply"])
        table[["x_wins", "o_wins", "draws"]] = results
        return table.assign(x_score=table["x_wins"] + table["draws"] / 2)

    def _simulate(self, seed: int, line: tuple[str, str]) -> NDArray[np.float64]:
        """Returns the shares of X's wins, O's wins and draws after a line."""
        position = new_game(self.game, moves=" ".join(line))
        playouts = Playouts(playout=self.playout)
        return playouts.results(position, self.games, derive(seed, "book", *line)) / self.games
