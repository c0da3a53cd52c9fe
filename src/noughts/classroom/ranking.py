"""Gets a class ready for a tournament. A broken entry is named and left out."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from noughts.agents.agent import Agent, ForfeitError
from noughts.classroom.entries import Work
from noughts.games.catalog import get_game
from noughts.games.game import random_opening
from noughts.support.errors import NoughtsError
from noughts.support.progress import progress
from noughts.support.seeds import generator

GAMES_FOR_EACH_PLAYER = 400
# A slow search answers soonest with the most marks on the board.
PLIES_TO_TRY = (4, 3, 2, 2, 3, 1, 0)


@dataclass
class Lineup:
    agents: list[Agent] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason, for each student who does not play."""
    notes: list[str] = field(default_factory=list)

    @property
    def games(self) -> int:
        """The default number of games between two players, which is lower in a large class."""
        pairs = GAMES_FOR_EACH_PLAYER // (len(self.agents) - 1) // 2
        return 2 * min(max(pairs, 1), 50)


def line_up(entries: Sequence[Work], stack: ExitStack) -> Lineup:
    """The agents stay loaded until the stack is closed."""
    lineup = Lineup()
    for entry in progress(entries, "Loading", len(entries)):
        student = entry.hand_in.student
        try:
            with ExitStack() as own:
                agent = _load(entry, own)
                stack.push(own.pop_all())
        except (NoughtsError, OSError) as error:
            lineup.left_out[student] = str(error)
        else:
            lineup.agents.append(agent)
            if agent.doubts:
                lineup.notes.append(f"{student}: {' '.join(agent.doubts)}")
    return lineup


def _load(entry: Work, stack: ExitStack) -> Agent:
    file, *others = entry.files()
    if others:
        names = " and ".join(one.as_posix() for one in (file, *others))
        raise NoughtsError(
            f"{names} could each be the hand-in. `file` in an --assignment says which one counts."
        )
    agent = stack.enter_context(entry.agent_in(file))
    _require_a_move(agent)
    return agent


def _require_a_move(agent: Agent) -> None:
    """Refuses an agent that never moves. One that fails now and then only forfeits those games."""
    start = get_game(agent.game).start
    rng = generator(1, "entry")
    faults = []
    for plies in PLIES_TO_TRY:
        position = random_opening(start, plies, rng)[1]
        with closing(agent.fresh(1)) as player:
            try:
                player.legal_choice(position, None)
            except ForfeitError as error:
                faults.append(error)
            else:
                return
    raise NoughtsError(f"It {faults[0]}")
