"""What users are told about forfeits and late moves."""

from noughts.evaluate.sampled.referee import forfeiter
from noughts.games.record import GameRecord
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.support.text import for_a_terminal


class Faults:
    """Shows each player's first forfeit and first late move, so nobody waits for a broken match."""

    def __init__(self) -> None:
        self._first_forfeits: dict[str, GameRecord] = {}
        self._were_late: set[str] = set()

    def announce(self, game: GameRecord) -> None:
        loser = forfeiter(game)
        if loser is not None and loser not in self._first_forfeits:
            self._first_forfeits[loser] = game
            notice(for_a_terminal(f"A forfeit: {loser} as {game.forfeit}"))
            for line in (game.stderr or "").splitlines()[-3:]:
                notice(for_a_terminal(f"    {line}"))

        for seat, plies in (game.late or {}).items():
            name = game.x if seat == "x" else game.o
            if name not in self._were_late:
                self._were_late.add(name)
                notice(for_a_terminal(f"A late move: {name} as {seat} at ply {plies[0]}"))

    def nothing_to_score(self) -> NoughtsError:
        """Return the error for players who all forfeit, and whose 50% would mean nothing."""
        message = "No game was played out, since both sides forfeit, so there is no score."
        if not self._first_forfeits:
            cure = "Those games are in the file: delete their lines to play them again."
            return NoughtsError(f"{message} {cure}")
        name, game = next(iter(self._first_forfeits.items()))
        message += f" First, {name} as {game.forfeit}."
        return NoughtsError(for_a_terminal(f"{message} Try each against `random` to mend it."))


def late_note(name: str, moves: int, late_games: int, games: int) -> str:
    """Say how often a player took longer than its clock allowed."""
    counted = "1 late move" if moves == 1 else f"{moves:,} late moves"
    return (
        f"{name} made {counted}, in {late_games:,} of its {games:,} games. "
        "The contest would have forfeited a game at its first late move."
    )
