"""Teaching a pupil in the terminal."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from noughts.games.catalog import new_game
from noughts.games.game import SEATS, Seat
from noughts.play import lessons
from noughts.play.pupil import Pupil
from noughts.support.errors import NoughtsError
from noughts.support.text import share, table
from noughts.terminal.game import QUIT_WORDS, Display, play

MENU = "Enter to play, or swap, practise GAMES, undo, clear, save NAME, quit: "
RESULTS = {1: "win", 0: "draw", -1: "loss"}


@dataclass
class Teaching:
    """A person plays a pupil, game after game, and sees what it learns from each."""

    pupil: Pupil
    pupils_seat: Seat
    earlier: list[Pupil] = field(default_factory=list)
    """The pupil as it was before each lesson, the latest last."""

    def run(self) -> None:
        print(f"It learns by {self.pupil.settings.algorithm}, after each game.")
        self._play_a_game()
        while True:
            typed = input(MENU).strip()
            if typed.lower() in QUIT_WORDS:
                return
            try:
                self._carry_out(typed)
            except NoughtsError as error:
                print(error)
            except OSError as error:
                print(f"{error.filename}: {error.strerror}")

    def _carry_out(self, typed: str) -> None:
        command, _, argument = typed.partition(" ")
        command = command.strip().lower()
        argument = argument.strip()
        digits = argument.replace(",", "").replace("_", "")
        if command in ("practise", "practice") and digits.isdecimal():
            # `int` refuses thousands of digits, and twenty are already too many games.
            self._advance_to(self.pupil.after_practice(int(digits[:20])))
        elif command == "save" and argument:
            path = lessons.save(self.pupil, argument, Path.cwd())
            print(f"Saved. Try `noughts grade {path.as_posix()}`.")
        elif command == "undo":
            self._take_back(1)
        elif command == "clear":
            self._take_back(len(self.earlier))
        elif command == "swap":
            self.pupils_seat = "x" if self.pupils_seat == "o" else "o"
            self._play_a_game()
        elif not command:
            self._play_a_game()
        else:
            print(f"{typed[:20]!r} is not one of those. Try `practise 1000` or `save mine`.")

    def _play_a_game(self) -> None:
        agent = self.pupil.agent
        moves = play(Display(agent, None), {self.pupils_seat: agent}, is_final=True)
        if new_game(moves=moves).result:
            self._advance_to(self.pupil.after_game(moves, self.pupils_seat))

    def _advance_to(self, taught: Pupil) -> None:
        report = lessons.progress_of(self.pupil, taught)
        self.earlier.append(self.pupil)
        self.pupil = taught
        _print_progress(report)

    def _take_back(self, count: int) -> None:
        if not self.earlier:
            raise NoughtsError("There is no lesson to take back.")
        taught = self.pupil
        self.pupil = self.earlier[-count]
        del self.earlier[-count:]
        print(f"Lessons taken back: {count:,}.")
        _print_progress(lessons.progress_of(taught, self.pupil))


def _print_progress(report: dict[str, Any]) -> None:
    print(f"\nValues changed: {report['changed']:,}.")
    rows = [
        [change["board"], change["move"], f"{change['before']:.3f}", f"{change['after']:.3f}"]
        for change in report["changes"]
    ]
    if rows:
        print(table(["board", "move", "before", "after"], rows))

    before = report["before"]
    after = report["after"]
    print(f"Optimal moves: {before['optimal_move_rate']:.2%} -> {after['optimal_move_rate']:.2%}.")
    for seat in SEATS:
        wins = " -> ".join(share(grade[f"win_rate_{seat}"]) for grade in (before, after))
        worst = RESULTS[after[f"worst_case_{seat}"]]
        print(f"As {seat.upper()}: beats random {wins}, and at worst a {worst}.")
