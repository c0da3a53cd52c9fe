"""A game in the terminal: against an agent, between two, or stepped through from a record."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass

from noughts.agents.agent import Agent
from noughts.agents.clock import Clock
from noughts.evaluate.analysis import analyse
from noughts.games.catalog import get_game, new_game
from noughts.games.game import Position, Seat
from noughts.games.record import GameRecord
from noughts.games.registry import GameName
from noughts.play.endings import ending
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.support.text import for_a_terminal
from noughts.terminal import drawing

SECONDS_BETWEEN_WATCHED_MOVES = 0.6
QUIT_WORDS = ("q", "quit", "exit")


@dataclass(frozen=True)
class Display:
    """Shows the board, and gives hints from an agent that thinks on that clock."""

    adviser: Agent
    clock: Clock | None

    @property
    def game(self) -> GameName:
        return self.adviser.game

    def show(self, moves: list[str]) -> Position:
        position = new_game(self.game, moves=moves)
        last = moves[-1] if moves else None
        print(f"\n{drawing.board(position, last)}\n")
        return position

    def hint(self, moves: Sequence[str]) -> None:
        position = new_game(self.game, moves=moves)
        if position.result is not None:
            print("The game is over.")
            return
        try:
            view = analyse(self.adviser, position, self.clock, moves)
        except NoughtsError as error:
            print(error)
            return
        choices = [move for move, row in view.moves.items() if row.get("probability")]
        print(f"{self.adviser.name} would play {' or '.join(choices) or view.move}.")
        print(drawing.figures(view))


def play(display: Display, players: dict[Seat, Agent], *, is_final: bool = False) -> list[str]:
    """Plays a game and returns its moves. The person takes any seat that no agent has.

    With `is_final`, the person can't undo a move once the game is over.
    """
    if not get_game(display.game).solved:
        notice("Loading the search. The first time, that takes about 20 s.")
    for player in players.values():
        player.warm_up()
    watching = len(players) == 2
    persons_first_ply = 1 if "x" in players else 0
    moves: list[str] = []
    undone: list[list[str]] = []
    if not watching:
        print(_help(display.game))
    while True:
        position = new_game(display.game, moves=moves)
        agents_turn = position.result is None and position.mover in players
        if watching or not agents_turn:
            display.show(moves)
        if position.result is not None:
            print(f"{ending(position)} The moves: {' '.join(moves)}")
            if watching or is_final:
                return moves
        if agents_turn:
            if watching and sys.stdout.isatty():
                time.sleep(SECONDS_BETWEEN_WATCHED_MOVES)
            agent = players[position.mover]
            moves.append(_answer(agent, position, moves, display.clock))
            print(f"{agent.name} ({position.mover.upper()}) plays {moves[-1]}.")
        elif not _take_turn(display, position, moves, undone, persons_first_ply):
            return moves


def _answer(agent: Agent, position: Position, moves: list[str], clock: Clock | None) -> str:
    with agent.blamed():
        agent.recall(moves, clock)
        return agent.legal_choice(position, clock)


def _take_turn(
    display: Display, position: Position, moves: list[str], undone: list[list[str]], first_ply: int
) -> bool:
    """Asks the person until `moves` has changed. Returns False if they quit instead.

    `undone` keeps the turns that were taken back, the latest last, until a new move is made.
    """
    over = position.result is not None
    prompt = "Undo, or Enter to leave: " if over else f"Your move as {position.mover.upper()}: "
    while True:
        typed = input(prompt).strip().lower()
        move = "".join(typed.replace(",", " ").split())
        if typed in QUIT_WORDS or (over and not typed):
            return False
        if typed in ("u", "undo"):
            own_plies = range(first_ply, len(moves), 2)
            if own_plies:
                undone.append(moves[own_plies[-1] :])
                del moves[own_plies[-1] :]
                return True
            print("There is nothing to undo yet.")
        elif typed in ("f", "forward"):
            if undone:
                moves.extend(undone.pop())
                return True
            print("There is no undone move to go forward to.")
        elif typed in ("h", "hint"):
            display.hint(moves)
        elif move in position.legal:
            undone.clear()
            moves.append(move)
            return True
        elif over:
            print("The game is over.")
        elif typed in ("", "?", "help"):
            print(_help(display.game))
        else:
            print(f"{typed[:20]!r} is not a move here. Choose from: {' '.join(position.legal)}")


def _help(game: GameName) -> str:
    move = "a cell's number" if len(get_game(game).moves) < 10 else "a row and a column, such as 44"
    return f"Type {move}, or hint, undo, forward or quit."


def replay(display: Display, record: GameRecord) -> None:
    """Lets a person step forwards and backwards through a saved game."""
    try:
        new_game(record.game, moves=record.moves)
    except NoughtsError as error:
        raise NoughtsError(f"That game breaks the rules. {error}") from None
    print(for_a_terminal(f"X: {record.x}   O: {record.o}"))
    ply: int | None = 0
    while ply is not None:
        position = display.show(list(record.moves[:ply]))
        if ply == len(record.moves):
            print(_how_it_ended(record, position))
        ply = _ask_for_next_ply(display, record.moves, ply)


def _how_it_ended(record: GameRecord, position: Position) -> str:
    if position.result:
        return ending(position)
    if record.forfeit:
        return for_a_terminal(f"Forfeit: {record.forfeit}.")
    return "The record ends here."


def _ask_for_next_ply(display: Display, moves: Sequence[str], ply: int) -> int | None:
    """Returns None if the person leaves."""
    is_at_the_end = ply == len(moves)
    onwards = "leave" if is_at_the_end else "go on"
    prompt = f"Move {ply} of {len(moves)}. Enter to {onwards}, or back, hint, quit: "
    while True:
        typed = input(prompt).strip().lower()
        if typed in QUIT_WORDS:
            return None
        if not typed:
            return None if is_at_the_end else ply + 1
        if typed in ("b", "back", "u", "undo"):
            return max(ply - 1, 0)
        if typed in ("h", "hint"):
            display.hint(moves[:ply])
        else:
            print(f"{typed[:20]!r} is not one of those.")
