"""One of our agents as a contest bot: the player's side of the contest protocols."""

from collections.abc import Iterator, Sequence

from noughts.agents.agent import Agent
from noughts.agents.clock import Clock
from noughts.agents.names import Contest
from noughts.agents.protocols import codingame, lowest_league, theaigames
from noughts.agents.protocols.contests import RULES
from noughts.games.catalog import get_game
from noughts.games.game import Position
from noughts.games.registry import rule_sets
from noughts.support.errors import NoughtsError

# A share of each move's time is kept back for pipes and a busy scheduler, up to a limit.
RESERVE_SHARE = 0.35
MAX_RESERVE_SECONDS = 0.012
# The referee's clock may have been running while this program started.
FIRST_MOVE_SECONDS = 0.1


class Bot:
    def __init__(self, agent: Agent, move_time: float | None) -> None:
        """`move_time` is in seconds. With None, the bot keeps to the contest's own clock."""
        self._agent = agent
        self._start = get_game(agent.game).start
        self._move_time = move_time
        self._has_moved = False

    def answers(self, contest: Contest, lines: Iterator[str]) -> Iterator[str]:
        """Yields an answer for each turn in the lines, until they end."""
        if contest == "codingame":
            return self._codingame(lines)
        return self._theaigames(theaigames.DIALECTS[contest], lines)

    def _codingame(self, lines: Iterator[str]) -> Iterator[str]:
        game = self._start.game
        played: list[str] = []
        seconds = self._move_time or RULES["codingame"].control.per_move
        for last_move, offered in codingame.read_turns(game, lines):
            played = [] if last_move is None else [*played, last_move]
            if game in rule_sets("ultimate") and lowest_league.is_possible([*played, *offered]):
                move = self._in_the_lowest_league(played, offered)
            else:
                move = self._choose(_after(self._start, played), offered, Clock(seconds, seconds))
            played.append(move)
            yield codingame.move_line(game, move)

    def _in_the_lowest_league(self, played: Sequence[str], offered: Sequence[str]) -> str:
        """Plays tic-tac-toe for an agent of Ultimate. The moves are in Ultimate's notation."""
        cells = lowest_league.CELLS
        position = _after(get_game("tictactoe").start, [cells[move] for move in played])
        moves = {cells[move]: move for move in offered}
        self._has_moved = True
        return moves[lowest_league.best_trap(position, _allowed(position, list(moves)))]

    def _theaigames(self, dialect: theaigames.Dialect, lines: Iterator[str]) -> Iterator[str]:
        for position, offered, clock in theaigames.read_turns(dialect, self._start.game, lines):
            if self._move_time:
                clock = Clock(min(clock.left, self._move_time), self._move_time)
            move = self._choose(position, offered, clock) if offered else None
            yield theaigames.move_line(move)

    def _choose(self, position: Position, offered: Sequence[str], clock: Clock) -> str:
        allowed = _allowed(position, offered)
        left = clock.left if self._has_moved else min(clock.left, FIRST_MOVE_SECONDS)
        self._has_moved = True
        if len(allowed) == 1:
            return allowed[0]
        left -= min(left * RESERVE_SHARE, MAX_RESERVE_SECONDS)
        move = self._agent.choose(position, Clock(left, clock.per_move))
        return move if move in allowed else allowed[0]


def _after(position: Position, moves: Sequence[str]) -> Position:
    """Replays a game. The bot's own moves were legal, so any fault is the opponent's."""
    try:
        for move in moves:
            position = position.play(move)
    except NoughtsError as error:
        raise NoughtsError(f"The opponent's move {error}") from None
    return position


def _allowed(position: Position, offered: Sequence[str]) -> list[str]:
    """Keeps to the moves on offer, since that is how a referee forces an opening."""
    if position.result is not None:
        raise NoughtsError("The referee asked for a move, but the game is over.")
    allowed = [move for move in offered if move in position.legal]
    if not allowed:
        raise NoughtsError(f"No move on offer is legal. Legal: {' '.join(position.legal)}.")
    return allowed
