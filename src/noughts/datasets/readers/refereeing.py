"""Checks games from a file against the rules."""

import numpy as np
import pandas as pd

from noughts.datasets.readers.contents import ROWS_SHOWN, Contents, Shown
from noughts.datasets.readers.facts import UNFINISHED, board_facts
from noughts.datasets.readers.findings import Findings
from noughts.datasets.readers.played import IMPOSSIBLE_START, Followed, Games
from noughts.games.tictactoe.rules import CELLS, PLACE_VALUES, SYMBOLS, X
from noughts.games.tree import Flags
from noughts.games.ultimate.grid import GRID


def check_games(name: str, games: Games, findings: Findings) -> tuple[Contents, Flags]:
    """Gives the contents, and a flag for each game that is sound."""
    followed = follow(games)
    sound = _sift(games, followed, findings)
    finished = followed.winner != UNFINISHED
    is_forecast = ~finished & ~games.may_stop & (games.claimed != UNFINISHED)
    winner = np.where(finished | is_forecast, followed.winner, games.claimed)
    findings.note(
        games.lines[sound & is_forecast], "has a result but no end, so the result is not used"
    )
    findings.note(
        games.lines[sound & ~finished & (winner == UNFINISHED)],
        "the game is cut short. Its moves are kept, with no winner",
    )
    if games.rules_assumed:
        findings.note(
            games.lines[sound & (followed.winner != followed.other_winner)],
            "taken as a draw, though it has a winner under count rules. Settle it with --game, "
            "or `game:` in an entry",
        )

    def dataset() -> pd.DataFrame:
        rows = followed.rows().assign(winner=np.repeat(np.maximum(winner, 0), games.lengths))
        rows.insert(0, "game", np.repeat(np.cumsum(sound) - 1, games.lengths))
        return rows[np.repeat(sound, games.lengths)].reset_index(drop=True)

    seen = [followed.first_boards[sound], followed.boards[np.repeat(sound, games.lengths)]]
    count, x_wins = int(sound.sum()), int((winner[sound] == X).sum())
    boards = pd.unique(np.concatenate(seen))
    shown = [_last_board(games, game) for game in np.flatnonzero(sound)[:ROWS_SHOWN].tolist()]
    is_optimal = followed.optimal[np.repeat(sound, games.lengths)[: len(followed.optimal)]]
    contents = Contents(name, games.game, count, boards, x_wins, count, dataset, shown, is_optimal)
    return contents, sound


def _last_board(games: Games, game: int) -> Shown:
    marks = np.zeros(GRID.size, np.uint8) if games.first_marks is None else games.first_marks[game]
    marks = marks.copy()
    for move in games.moves[games.starts[game] :][: games.lengths[game]]:
        marks[move] = X + np.count_nonzero(marks) % 2
    squares = marks[:CELLS] if games.game == "tictactoe" else marks[GRID.ravel()]
    return Shown(int(games.lines[game]), "".join(SYMBOLS[mark] for mark in squares))


def _sift(games: Games, followed: Followed, findings: Findings) -> Flags:
    legal = followed.legal == games.lengths
    findings.problem(games.lines[followed.legal == IMPOSSIBLE_START], "no game reaches this board")
    illegal = ~legal & (followed.legal != IMPOSSIBLE_START)
    if games.move_lines is not None:
        at_fault = games.move_lines[(games.starts + followed.legal)[illegal]]
        findings.problem(at_fault, "the move to this board is not legal, which spoils its game")
    else:
        for count in np.unique(followed.legal[illegal]).tolist():
            at_fault = games.lines[illegal & (followed.legal == count)]
            findings.problem(at_fault, f"move {count + 1} is not legal")

    claims = legal & (games.claimed != UNFINISHED)
    finished = followed.winner != UNFINISHED
    wrong = claims & finished & (games.claimed != followed.winner)
    other = "ultimate" if games.game == "ultimate-count" else "ultimate-count"
    may_stop = games.may_stop | games.may_forecast
    faults = {
        f"the result holds only with --game {other}, or `game: {other}` in an entry": wrong
        & (games.claimed == followed.other_winner),
        "the result is not the one that the moves lead to": wrong,
        "has a result, but neither an end nor a forfeit": claims & ~finished & ~may_stop,
    }
    return np.asarray(legal & findings.sift(games.lines, faults))


def follow(games: Games) -> Followed:
    """Plays all the games through. Those of tic-tac-toe go side by side, a ply at a time."""
    if games.game != "tictactoe":
        from noughts.datasets.readers.ultimate_moves import follow_ultimate

        return follow_ultimate(games)
    known = board_facts()
    starts = games.starts
    moves = games.moves.astype(np.int64)
    code, legal = np.zeros_like(games.lengths), np.zeros_like(games.lengths)
    before, after = np.zeros_like(moves), np.zeros_like(moves)
    for ply in range(CELLS):
        playing = np.flatnonzero((legal == ply) & (games.lengths > ply) & ~known.finished[code])
        playing = playing[~known.taken(code[playing], moves[starts[playing] + ply])]
        at = starts[playing] + ply
        before[at] = code[playing]
        after[at] = before[at] + (X + ply % 2) * PLACE_VALUES[moves[at]]
        code[playing] = after[at]
        legal[playing] += 1

    def rows() -> pd.DataFrame:
        columns = {"ply": known.ply, "board": known.text, "mover": known.mover}
        return pd.DataFrame(
            {key: facts[before] for key, facts in columns.items()} | {"move": moves}
        )

    winner = known.winner[code]
    optimal = known.is_optimal(before, known.mover[before], moves)
    return Followed(legal, winner, winner, np.zeros_like(code), after, rows, optimal)
