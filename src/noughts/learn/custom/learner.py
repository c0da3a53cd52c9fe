"""A user's own agent as a learner."""

import functools
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self, cast

from pydantic import Field, JsonValue, model_validator

from noughts.agents.agent import Agent
from noughts.agents.names import Spec, is_code
from noughts.agents.store import is_stored
from noughts.datasets.readers import agent_table
from noughts.games.record import ROWS_FILE
from noughts.games.registry import GAMES, GameName
from noughts.guests import stored
from noughts.guests.agent import OwnAgent, inspected
from noughts.guests.hosts import Remote
from noughts.guests.opening import load_agent
from noughts.guests.sources import adapter_file
from noughts.learn.learner import Context, Evaluation, Learner, Snapshot
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.support.reads import require_declared
from noughts.support.settings import Games, Input, Simulations

CHECK_SECONDS = 15


class Custom(Learner):
    """Your own agent: Python code, or a table in the form that `noughts export` prints."""

    thread_safe: ClassVar[bool] = True

    algorithm: Literal["custom"] = "custom"
    game: GameName = "tictactoe"
    source: Annotated[str, Input(("file",))]
    """A `.py`, `.ipynb`, `.csv` or `.npz` file, such as `agents/plain_q_learner.py`."""
    dataset: Annotated[str, Field(pattern=r"^data/[\w-]+$")] | None = None
    """A dataset such as `data/expert_games`. Its `learn` or `__init__` gets it as `dataset`."""
    class_name: str | None = None
    """Which class, object or function, if the file has several agents."""
    adapter: str | None = None
    """`cs50` or a file, for code that follows another convention."""
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    """The class's own keyword arguments."""
    simulations: Simulations | None = None
    """Search with its `evaluate`, for this many simulations a move."""
    timeout: float = Field(default=600, gt=0, le=86_400)
    """The seconds, on a CPU or asleep, that it may take to learn and answer, for each seed."""
    rating_games: Games = 40
    """In Ultimate, games against each fixed baseline at every `yield`."""
    baseline_games: Games = 100
    """The same at the end, and against `mcts` too."""

    @model_validator(mode="after")
    def _a_table_is_for_a_solved_game(self) -> Self:
        if not is_code(self.source) and not GAMES[self.game].solved:
            raise ValueError(f"a table can't play {self.game}. Give a .py or .ipynb file")
        if not is_code(self.source) and self.dataset:
            raise ValueError("a table learns nothing, so it takes no `dataset`")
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
        source = {f"source{path.suffix}": path.read_bytes()}
        if is_stored(path):
            yield Snapshot(0, load_agent(path, self.game).table(), files=source)
        elif is_code(path):
            yield from self._run(path, context, source)
        else:
            yield Snapshot(0, agent_table.load(Spec.of_file(str(path)), self.game), files=source)

    def _run(self, path: Path, context: Context, source: dict[str, bytes]) -> Iterator[Snapshot]:
        root = Path(str(path).removesuffix(str(Path(self.source))))
        host = Remote(
            path,
            self.game,
            self.class_name,
            adapter_file(self.adapter, root) if self.adapter else None,
            self.settings,
            context.seed,
            self.timeout,
            dataset=root / self.dataset / ROWS_FILE if self.dataset else None,
        )
        host.start()
        require_declared()
        search = {"simulations": self.simulations} if self.simulations else {}
        plain = OwnAgent(host, game=self.game, name=path.name)
        is_solved, has_curves = context.game.solved, False

        def as_it_stands() -> Agent:
            is_quick = is_solved and not search
            return plain.table(sample=False) if is_quick else plain.changed(**search)

        if host.call("learns_in_steps") and _can_move(plain.changed(**search), context):
            yield Snapshot(0, as_it_stands())
        while report := host.call("learn"):
            require_declared()
            step, metrics = report
            yield Snapshot(step, as_it_stands(), metrics)
            has_curves = True

        plain = inspected(plain, host)
        agent = plain.changed(**search)
        final = _table_of(agent) if is_solved else agent
        require_declared()
        for doubt in final.doubts:
            notice(doubt)
        files = stored.files_of(host, root, [root / dep for dep in self.deps])
        kept = None if is_solved else stored.to_stored(plain, files, search)
        yield Snapshot(None if has_curves else 0, final, files=files.contents | source, stored=kept)


def _can_move(agent: Agent, context: Context) -> bool:
    """Says whether it can play yet. An agent may leave it to `learn` to make its model."""
    try:
        with closing(agent.fresh(context.seed)) as player:
            player.legal_choice(context.game.start, None)
    except NoughtsError:
        return False
    return True


def _table_of(agent: Agent) -> Agent:
    table = agent.table()
    if table.fault and not table.probabilities.any():
        raise NoughtsError(f"{agent.name} {table.fault}")
    if table.fault:
        notice(f"{agent.name} {table.fault} It forfeits in the others.")
    return table


@functools.cache
def _mistake(path: Path, member: str | None, keys: tuple[str, ...]) -> str | None:
    """The mistake in an entry. A file that is slow or fails to load is left to its own stage."""
    with closing(Remote(path, "tictactoe", timeout=CHECK_SECONDS, quiet=True)) as host:
        host.launch()
        with suppress(NoughtsError):
            return cast(str | None, host.call("mistake_in", member, keys))
    return None
