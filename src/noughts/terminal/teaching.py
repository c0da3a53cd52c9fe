"""Teaching a pupil in the terminal."""

from dataclasses import dataclass
from pathlib import Path

from noughts.games.game import Seat, new_game
from noughts.play import lessons
from noughts.play.pupil import Pupil
from noughts.support.errors import NoughtsError
from noughts.support.text import share, table
from noughts.terminal.game import Table, play

MENU = "Enter to play, or swap, practise GAMES, save NAME, quit: "
RESULTS = {1: "win", 0: "draw", -1: "loss"}


@dataclass
class Course:
    pupil: Pupil
    seat: Seat
    """The pupil's."""

    def run(self) -> None:
        print(f"It learns by {self.pupil.settings.algorithm}, after each game.")
        self.obey("")
        while (typed := input(MENU).strip()).lower() not in ("q", "quit", "exit"):
            try:
                self.obey(typed)
            except NoughtsError as error:
                print(error)
            except OSError as error:
                print(f"{error.filename}: {error.strerror}")

    def obey(self, typed: str) -> None:
        word, _, rest = (part.strip() for part in typed.partition(" "))
        word, games = word.lower(), rest.replace(",", "").replace("_", "")
        if word in ("practise", "practice") and games.isdecimal():
            self.learn(self.pupil.after_practice(int(games[:20])))
        elif word == "save" and rest:
            path = lessons.save(self.pupil, rest, Path.cwd()).as_posix()
            print(f"Saved. Try `noughts grade {path}`.")
        elif word in ("", "swap"):
            self.seat = self.seat if not word else "x" if self.seat == "o" else "o"
            agent = self.pupil.agent
            moves = play(Table(agent, None), {self.seat: agent}, is_final=True)
            if new_game(moves=moves).result:
                self.learn(self.pupil.after_game(moves, self.seat))
        else:
            print(f"{typed[:20]!r} is not one of those. Try `practise 1000` or `save mine`.")

    def learn(self, wiser: Pupil) -> None:
        report, self.pupil = lessons.progress_of(self.pupil, wiser), wiser
        print(f"\nValues changed: {report['changed']:,}.")
        if changes := report["changes"]:
            rows = (
                [c["board"], c["move"], f"{c['before']:.3f}", f"{c['after']:.3f}"] for c in changes
            )
            print(table(["board", "move", "before", "after"], rows))
        before, after = report["before"], report["after"]
        print(
            f"Optimal moves: {before['optimal_move_rate']:.2%} -> {after['optimal_move_rate']:.2%}."
        )
        for seat in "xo":
            wins = (share(card[f"win_rate_{seat}"]) for card in (before, after))
            worst = RESULTS[after[f"worst_case_{seat}"]]
            print(f"As {seat.upper()}: beats random {' -> '.join(wins)}, and at worst a {worst}.")
