"""A small file in each format, written without the product, and what it should be found to hold."""

import functools
import json

import plain_tictactoe as plain
from support import random_game

WINNERS = {"x": 1, "o": 2, "draw": 0}
DUMMIES = [f"{row}{column}-{player}" for row in range(3) for column in range(3) for player in "12"]


@functools.cache
def games(game, count=12):
    return [random_game(game, seed) for seed in range(count)]


def won_by_x(game):
    return sum(positions[-1].result == "x" for _, positions in games(game))


def digits(board, marks="012"):
    return [marks[".xo".index(cell)] for cell in board.partition(":")[0]]


def _figures(boards, x_wins):
    return {"rows": len(boards), "distinct_boards": len(set(boards)), "x_wins": x_wins}


def states():
    seen = [position for _, positions in games("tictactoe") for position in positions[1:]]
    results = {"x": "1", "o": "2", "draw": "-1", None: "0"}
    rows = [[*digits(position.board), results[position.result]] for position in seen]
    return None, rows, _figures(seen, won_by_x("tictactoe"))


def values():
    seen = [position for _, positions in games("tictactoe") for position in positions]
    rows = [["".join(digits(p.board)), (p.legal or ["-2"])[0], "0.25"] for p in seen]
    return ["state", "P", "V"], rows, _figures(seen, won_by_x("tictactoe"))


def moves():
    rows, seen = [], []
    for number, (played, positions) in enumerate(games("tictactoe")):
        winner = WINNERS[positions[-1].result]
        for ply in range(1, len(played) if winner else 0):
            cells = [int(cell == mark) for cell in positions[ply].board for mark in "xo"]
            rows.append(list(map(str, [number, ply, *cells, *divmod(int(played[ply]), 3), winner])))
            seen.append(positions[ply])
    header = ["GameNr", "MoveNr", *DUMMIES, "move_I", "move_J", "winner"]
    return header, rows, _figures(seen, won_by_x("tictactoe"))


def endgame():
    seen = [positions[-1] for _, positions in games("tictactoe")]
    rows = [[*digits(p.board, "bxo"), "positive" if p.result == "x" else "negative"] for p in seen]
    header = ["TL", "TM", "TR", "ML", "MM", "MR", "BL", "BM", "BR", "class"]
    return header, rows, _figures(seen, won_by_x("tictactoe"))


def labelled():
    seen = [position for _, positions in games("tictactoe") for position in positions[:-1]]
    marks = ["0", "1", "-1"]
    rows = [[*digits(p.board, marks), str(min(plain.optimal_moves(p.board)))] for p in seen]
    return None, rows, _figures(seen, 0)


def positions():
    rows, seen = [], []
    for _, played in games("ultimate"):
        for ply, position in enumerate(played[1:], start=1):
            marks = "021" if ply % 2 else "012"
            rows.append([*digits(position.board, marks), marks[WINNERS[played[-1].result]]])
            seen.append(position.board[:81])
    return None, rows, _figures(seen, won_by_x("ultimate"))


TABLES = {table.__name__: table for table in (states, values, moves, endgame, labelled, positions)}


def text(header, rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in ([header] if header else []) + rows)


def replay(positions, winner=None):
    """Two states for each move, with display bits that differ between them."""
    fields = [
        ",".join(str(int(mark) + display) for mark in digits(position.board))
        for position in positions
        for display in (0, 20)
    ]
    states = [{"move": number // 2, "field": field} for number, field in enumerate(fields)]
    return json.dumps({"matchData": {"winner": winner, "states": states}})
