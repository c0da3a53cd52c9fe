"""Puts each game on disk the moment that it ends, so that a run which is killed loses none."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from noughts.games.record import GameRecord
from noughts.support.files import write_text, writing
from noughts.support.progress import notice
from noughts.support.text import for_a_terminal


class Saver:
    """Writes each game twice: at once to the files themselves, and in order to their drafts."""

    def __init__(
        self,
        files: Sequence[Path],
        drafts: Sequence[TextIO],
        builds: Mapping[str, str],
        *,
        adding: bool,
    ) -> None:
        self.saved = 0
        """How many games were handed over at once."""
        self.counted = 0
        """How many were handed over in order."""
        self._files = files
        self._drafts = drafts
        self._builds = builds
        self._adding = adding
        self._lock = threading.Lock()

    def at_once(self, game: GameRecord) -> None:
        line = self._line(game)
        with self._lock:
            for file in self._files:
                if file.exists() and (self._adding or self.saved):
                    with file.open("ab") as output:
                        output.write(line.encode())
                else:
                    # What a file held is given up only now that a game can take its place.
                    write_text(file, line)
            self.saved += 1

    def in_order(self, game: GameRecord) -> None:
        self.counted += 1
        for draft in self._drafts:
            draft.write(self._line(game))
            draft.flush()

    def _line(self, game: GameRecord) -> str:
        if game.x in self._builds and game.o in self._builds:
            game = replace(game, builds={"x": self._builds[game.x], "o": self._builds[game.o]})
        return game.line()


@contextmanager
def saving(
    files: Sequence[Path], builds: Mapping[str, str] | None = None, *, adding: bool = False
) -> Iterator[Saver]:
    """Yield a saver of games to the files. `builds` has a hash for each player's name.

    Games end in any order. So when all went well, each file is replaced by a draft that has them in
    the order of the match. With `adding` there is no draft, and the files only ever grow.
    """
    # A pipe or a device is its own draft, and must not get each game twice.
    on_disk = [file for file in files if file.is_file() or not file.exists()]
    with ExitStack() as stack:
        drafts = [] if adding else [stack.enter_context(writing(file)) for file in files]
        saver = Saver(on_disk, drafts, builds or {}, adding=adding)
        try:
            yield saver
        except KeyboardInterrupt:
            if saver.saved and on_disk:
                notice(for_a_terminal(f"Stopped. The finished games are in {on_disk[0]}."))
            raise
