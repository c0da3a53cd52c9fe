"""A game in the terminal: against an agent, between two, or stepped through from a record."""

import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass

from noughts.agents.agent import Agent
from noughts.agents.clock import Clock
from noughts.evaluate.analysis import analyse
from noughts.games.game import Position, Seat, get_game, new_game
from noughts.games.record import GameRecord
from noughts.games.registry import GameName
from noughts.play.endings import ending
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.support.text import for_a_terminal
from noughts.terminal import drawing

WATCHING_PAUSE = 0.6
_QUIT = ("q", "quit", "exit")


@dataclass(frozen=True)
class Table:
    """What every kind of game here needs."""

    adviser: Agent
    clock: Clock | None

    @property
    def game(self) -> GameName:
        return self.adviser.game

    def show(self, moves: list[str]) -> Position:
        position = new_game(self.game, moves=moves)
        print(f"\n{drawing.board(position, moves[-1] if moves else None)}\n")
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


def play(table: Table, players: dict[Seat, Agent], *, is_final: bool = False) -> list[str]:
    """The person takes the seat that no agent has, if any. A final result can't be undone."""
    if not get_game(table.game).solved:
        notice("Loading the search. The first time, that takes about 20 s.")
    for player in players.values():
        player.warm_up()
    watching, moves = len(players) == 2, list[str]()
    if not watching:
        print(_help(table.game))
    while True:
        position = new_game(table.game, moves=moves)
        agents_turn = position.result is None and position.mover in players
        if watching or not agents_turn:
            table.show(moves)
        if position.result is not None:
            print(f"{ending(position)} The moves: {' '.join(moves)}")
            if watching or is_final:
                return moves
        if agents_turn:
            time.sleep(WATCHING_PAUSE * (watching and sys.stdout.isatty()))
            moves.append(_answer(players[position.mover], position, moves, table.clock))
            print(f"{players[position.mover].name} ({position.mover.upper()}) plays {moves[-1]}.")
        elif not _take_turn(table, position, moves, first_own=int("x" in players)):
            return moves


def _answer(agent: Agent, position: Position, moves: list[str], clock: Clock | None) -> str:
    with agent.blamed():
        agent.recall(moves, clock)
        return agent.legal_choice(position, clock)


def _take_turn(table: Table, position: Position, moves: list[str], first_own: int) -> bool:
    """Asks until `moves` has changed. False means that the person has had enough."""
    over = position.result is not None
    prompt = "Undo, or Enter to leave: " if over else f"Your move as {position.mover.upper()}: "
    while True:
        typed = input(prompt).strip().lower()
        move = "".join(typed.replace(",", " ").split())
        if typed in _QUIT or (over and not typed):
            return False
        if typed in ("u", "undo"):
            if own := range(first_own, len(moves), 2):
                del moves[own[-1] :]
                return True
            print("There is nothing to undo yet.")
        elif typed in ("h", "hint"):
            table.hint(moves)
        elif move in position.legal:
            moves.append(move)
            return True
        elif over:
            print("The game is over.")
        elif typed in ("", "?", "help"):
            print(_help(table.game))
        else:
            print(f"{typed[:20]!r} is not a move here. Choose from: {' '.join(position.legal)}")


def _help(game: GameName) -> str:
    move = "a cell's number" if len(get_game(game).moves) < 10 else "a row and a column, such as 44"
    return f"Type {move}, or hint, undo or quit."


def replay(table: Table, record: GameRecord) -> None:
    try:
        new_game(record.game, moves=record.moves)
    except NoughtsError as error:
        raise NoughtsError(f"That game breaks the rules. {error}") from None
    print(for_a_terminal(f"X: {record.x}   O: {record.o}"))
    ply, last = 0, len(record.moves)
    while True:
        position = table.show(list(record.moves[:ply]))
        if ply == last:
            stopped = f"Forfeit: {record.forfeit}." if record.forfeit else "The record ends here."
            print(ending(position) if position.result else for_a_terminal(stopped))
        while True:
            ahead = "leave" if ply == last else "go on"
            typed = input(f"Move {ply} of {last}. Enter to {ahead}, or back, hint, quit: ")
            typed = typed.strip().lower()
            if typed in _QUIT or (ply == last and not typed):
                return
            if typed in ("h", "hint"):
                table.hint(record.moves[:ply])
            elif typed in ("", "b", "back", "u", "undo"):
                ply = max(ply - 1, 0) if typed else ply + 1
                break
            else:
                print(f"{typed[:20]!r} is not one of those.")
