"""`Agent`: whatever can take a side in a game."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from noughts.agents.clock import AnswerTime, Clock, TimeControl
from noughts.agents.terms import Terms
from noughts.games.catalog import get_game
from noughts.games.game import SEATS, Position, Seat
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.settings import validate

if TYPE_CHECKING:
    import pandas as pd

    from noughts.agents.store import Stored
    from noughts.agents.table import TableAgent
    from noughts.experiment.results import Record


class ForfeitError(NoughtsError):
    """The agent loses the game. The message says what it did, as in "ran out of time"."""


class StoppedError(ForfeitError):
    """It hung or died."""


@dataclass(frozen=True)
class View:
    move: str | None
    moves: dict[str, dict[str, float | None]]
    """Figures for each legal move, from the mover's side."""


@dataclass(kw_only=True, eq=False, repr=False)
class Agent(ABC):
    """An agent that is ready to play one game. `load_agent` makes one.

    `name`, `game`, `move` and `curve` are public. A new kind of agent needs only `choose`.
    """

    game: GameName
    name: str = ""
    seed: int = 1
    origin: str | os.PathLike[str] | None = None
    """What the API loaded it from, and can load again for another game."""
    doubts: tuple[str, ...] = ()
    """Sentences that say why this may not be the agent that its author meant."""
    curve: "pd.DataFrame | None" = None
    """If `train` made it, a row for each snapshot, with the `step` and each metric."""
    record: "Record | None" = None
    """If `train` made it, its settings and its figures."""
    workers: ClassVar[int | None] = None
    """How many of its fresh copies may play at once, if they share something."""
    grace: ClassVar[float] = 0.0
    """The seconds by which it may pass its time and not be late."""

    def move(self, position: Position, *, move_time: float | None = None) -> str:
        """Returns the agent's move. With `move_time`, a search takes that many milliseconds."""
        if not isinstance(position, Position):
            raise NoughtsError(f"{position!r} is no position. Make one with `new_game(board=...)`.")
        if position.game != self.game:
            raise NoughtsError(f"{self.name} was loaded for {self.game}, not {position.game}.")
        if position.result is not None:
            raise NoughtsError("The game is over, so there is no move to make.")
        terms = validate({"move_time": move_time}, "move", Terms)
        clock = Clock.of(terms.move_time)
        if clock:
            self.warm_up()
        with self.blamed():
            return self.legal_choice(position, clock)

    def legal_choice(self, position: Position, clock: Clock | None) -> str:
        move = self.choose(position, clock)
        if move not in position.legal:
            raise ForfeitError(f"played the illegal move {move!r} on the board {position.board}")
        return move

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turns a forfeit into an error that names the agent, for use outside a match."""
        try:
            yield
        except ForfeitError as error:
            raise NoughtsError(f"{self.name} {error}") from error.__cause__

    @abstractmethod
    def choose(self, position: Position, clock: Clock | None) -> str:
        """A legal move in an unfinished position."""

    def view(self, position: Position, clock: Clock | None) -> View:
        return View(self.legal_choice(position, clock), {move: {} for move in position.legal})

    def fresh(self, seed: int) -> Self:
        """A copy that remembers nothing. Each game gets one, so that none depends on another."""
        return replace(self, seed=seed)

    def table(self, seats: Sequence[Seat] = SEATS) -> "TableAgent":
        """Its choice at every position of a solved game, to be graded in those seats."""
        raise NoughtsError(f"{self.game} is too big for a table of {self.name}'s every move.")

    def stored(self) -> "Stored":
        return self.table().stored()

    def changed(self, /, **settings: object) -> Self:
        if settings:
            raise NoughtsError(f"{self.name} does not search, so it takes no settings.")
        return self

    def changed_where_used(self, /, **settings: object) -> Self:
        """Like `changed`, but a search leaves out the settings that its method does not use."""
        return self.changed(**settings)

    def under(self, terms: Terms) -> Self:
        """Returns the agent as it plays in a match on those terms."""
        return self

    def warm_up(self) -> None:
        """Loads or compiles the kernels that it needs, which must not happen on a clock."""
        get_game(self.game).start.play(0).action_mask()

    def reserve_memory(self) -> None:
        """Touches its memory before a clock runs, since a page's first use takes milliseconds."""

    # The rest is for other people's code, and for programs that run outside.

    @property
    def time_control(self) -> TimeControl | None:
        return None

    def follow(self, moves: Sequence[str], clock: Clock | None) -> None:
        """Tells the agent the moves that lead to the position that it will be asked about next."""

    def sharing(self, is_shared: bool) -> Self:
        """Sets whether its `fresh` copies share one copy of the user's code, or have one each."""
        return self

    def recall(self, moves: Sequence[str], clock: Clock | None) -> None:
        """Like `follow`, but it also takes on the memory that playing those moves would give it."""
        self.follow(moves, clock)

    def takes_openings(self, clock: Clock | None) -> bool:
        return True

    def take_answer_times(self) -> list[AnswerTime]:
        """Hands over the times of its answers since the last call, if it is timed at its pipes."""
        return []

    def keep_standard_error(self, log: Path) -> None:
        """Has a program write the standard error of its coming game to a file."""

    def standard_error(self) -> str:
        return ""

    def close(self) -> None:
        """Frees what the agent held for one game, once that game is over."""

    def unload(self) -> None:
        """Frees what its copies share, once none of them will play again."""
