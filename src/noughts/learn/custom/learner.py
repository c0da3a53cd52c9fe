"""A user's own agent as a learner."""

import functools
import importlib
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self, cast

from pydantic import Field, JsonValue, model_validator

from noughts.agents.names import Spec, is_code
from noughts.agents.store import is_stored, load_agent
from noughts.games.registry import GAMES, GameName
from noughts.guests import stored
from noughts.guests.agent import OwnAgent, doubts_about
from noughts.guests.hosts import Remote
from noughts.guests.sources import adapter_file
from noughts.learn.learner import Context, Evaluation, Learner, Snapshot
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.support.settings import Games, Input, Simulations

TABLE_READER = "noughts.datasets.readers.agent_table"
CHECK_SECONDS = 15


class Custom(Learner):
    """Your own agent: Python code, or a table in the form that `noughts export` prints."""

    thread_safe: ClassVar[bool] = True

    algorithm: Literal["custom"] = "custom"
    game: GameName = "tictactoe"
    source: Annotated[str, Input(("file",))]
    """A `.py`, `.ipynb`, `.csv` or `.npz` file, such as `agents/plain_q_learner.py`."""
    class_name: str | None = None
    """Which class, object or function, if the file has several agents."""
    adapter: str | None = None
    """`cs50` or a file, for code that follows another convention."""
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    """The class's own keyword arguments."""
    simulations: Simulations | None = None
    """Search with its `evaluate`, for this many simulations a move."""
    timeout: float = Field(default=600, gt=0, le=86_400)
    """The CPU seconds that it may take to learn and to answer, for each seed."""
    rating_games: Games = 40
    """In Ultimate, games against each fixed baseline at every `yield`."""
    baseline_games: Games = 100
    """The same at the end, and against `mcts` too."""

    @model_validator(mode="after")
    def _a_table_is_for_a_solved_game(self) -> Self:
        if not is_code(self.source) and not GAMES[self.game].solved:
            raise ValueError(f"a table can't play {self.game}. Give a .py or .ipynb file")
        return self

    @property
    def evaluation(self) -> Evaluation:
        games = self.rating_games, self.baseline_games, self.baseline_games
        return Evaluation(*games, simulations=self.simulations, every_baseline=True)

    def check_files(self, root: Path) -> None:
        if self.adapter:
            try:
                adapter_file(self.adapter, root)
            except NoughtsError as error:
                raise NoughtsError(f"adapter: {error}") from None
        elif (self.class_name or self.settings) and is_code(self.source):
            keys = tuple(self.settings)
            if mistake := _mistake(root / self.source, self.class_name, keys):
                raise NoughtsError(mistake)

    def learn(self, context: Context) -> Iterator[Snapshot]:
        path: Path = context.inputs["source"]
        if not path.is_file():
            raise NoughtsError(f"{path} does not exist.")
        copy = {f"source{path.suffix}": path.read_bytes()}
        if is_stored(path):
            yield Snapshot(0, load_agent(path, self.game).table(), files=copy)
            return
        if not is_code(path):
            table = importlib.import_module(TABLE_READER).load(Spec.of_file(str(path)), self.game)
            yield Snapshot(0, table, files=copy)
            return
        adapter = adapter_file(self.adapter) if self.adapter else None
        host = Remote(
            path, self.game, self.class_name, adapter, self.settings, context.seed, self.timeout
        )
        host.start()
        search = {"simulations": self.simulations} if self.simulations else {}
        plain = OwnAgent(host, game=self.game, name=path.name)
        step, is_solved = None, context.game.solved
        while report := host.call("learn"):
            step, metrics = report
            is_quick = is_solved and not search
            shown = plain.table(sample=False) if is_quick else plain.changed(**search)
            yield Snapshot(step, shown, metrics)

        plain = replace(plain, doubts=doubts_about(host))
        for doubt in plain.doubts:
            notice(doubt)
        agent = plain.changed(**search)
        final = agent.table() if is_solved else agent
        if is_solved and final.fault:
            if not final.probabilities.any():
                final.complete()
            notice(f"{path.name} {final.fault} It forfeits in the others.")
        files = stored.files_of(host)
        kept = None if is_solved else stored.to_stored(plain, files, search)
        yield Snapshot(0 if step is None else None, final, files=files | copy, stored=kept)


@functools.cache
def _mistake(path: Path, member: str | None, keys: tuple[str, ...]) -> str | None:
    """In the entry. A file that is slow or fails to load is left to its own stage."""
    with closing(Remote(path, "tictactoe", timeout=CHECK_SECONDS, quiet=True)) as host:
        host.launch()
        with suppress(NoughtsError):
            return cast(str | None, host.call("mistake_in", member, keys))
    return None
