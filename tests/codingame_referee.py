"""A referee that keeps to the rules of CodinGame's own, on the tests' plain games.

Those are in Referee.java and Player.java of github.com/CodinGame/game-ultimate-tictactoe. League 1
is tic-tac-toe, and the others are Ultimate with count rules. Nothing tells a player its league.
"""

import random
import re
from dataclasses import dataclass

import plain_tictactoe
import plain_ultimate

FIRST_TURN_SECONDS, TURN_SECONDS = 1.0, 0.1
# The whole line must match, so a space at either end loses the game.
ANSWER = re.compile(r"(\d)\s+(\d)(?:\s+.+)?")


@dataclass(frozen=True)
class LowestLeague:
    """Tic-tac-toe, with the methods of `plain_ultimate.Game`. A move is its row and its column."""

    moves: tuple[str, ...] = ()
    board: str = plain_tictactoe.EMPTY

    def legal(self):
        return [f"{cell // 3}{cell % 3}" for cell in plain_tictactoe.moves(self.board)]

    def result(self):
        return None if self.legal() else plain_tictactoe.winner(self.board) or "draw"

    def play(self, move):
        cell = 3 * int(move[0]) + int(move[1])
        return LowestLeague((*self.moves, move), plain_tictactoe.play(self.board, cell))


def start_of(league):
    return LowestLeague() if league == 1 else plain_ultimate.Game(count_rules=True)


def ask(player, game, rng):
    """Gives a player its turn, and returns its move. A player maps lines and seconds to a line."""
    offered = game.legal()
    rng.shuffle(offered)
    last = " ".join(game.moves[-1]) if game.moves else "-1 -1"
    lines = [last, str(len(offered)), *map(" ".join, offered)]
    answer = player(lines, FIRST_TURN_SECONDS if len(game.moves) < 2 else TURN_SECONDS)
    found = ANSWER.fullmatch(answer)
    assert found, f"invalid output {answer!r} after {game.moves}"
    assert found[1] + found[2] in offered, f"invalid action {answer!r} after {game.moves}"
    return found[1] + found[2]


def play(league, player, seat, choose, seed=1):
    """Plays a whole game against `choose`, which maps a game to a move, and returns its end."""
    game, rng = start_of(league), random.Random(seed)
    while not game.result():
        is_its_turn = "xo"[len(game.moves) % 2] == seat
        game = game.play(ask(player, game, rng) if is_its_turn else choose(game))
    return game


def every_lowest_league_game(new_player, seat):
    """Plays each line that an opponent can choose, against a new player, and yields the ends."""
    waiting = [()]

    def follow(line):
        def choose(game):
            if len(game.moves) < len(line):
                return line[len(game.moves)]
            first, *others = game.legal()
            waiting.extend((*game.moves, move) for move in others)
            return first

        return choose

    while waiting:
        line = waiting.pop()
        game = play(1, new_player(), seat, follow(line), seed=len(waiting))
        assert game.moves[: len(line)] == line, "its moves depend on the order of the offer"
        yield game
