"""Puts each game on disk the moment that it ends, so that a run which is killed loses none."""

import hashlib
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from filelock import FileLock, Timeout

from noughts.agents.builds import Build
from noughts.games.record import GameRecord
from noughts.support.cache import cache_folder
from noughts.support.errors import NoughtsError
from noughts.support.files import write_text, writing
from noughts.support.progress import notice
from noughts.support.text import for_a_terminal


class Saver:
    """Writes each game twice: at once to the files themselves, and in order to their drafts."""

    def __init__(
        self,
        files: Sequence[Path],
        drafts: Sequence[TextIO],
        builds: Mapping[str, Build],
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
        for name in (game.x, game.o):
            if name in self._builds:
                self._builds[name].require_unchanged()
        line = self._line(game)
        with self._lock:
            for file in self._files:
                if file.exists() and (self._adding or self.saved):
                    _append(file, line)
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
            x, o = self._builds[game.x], self._builds[game.o]
            game = replace(game, builds={"x": x.hash, "o": o.hash})
        if self._adding:
            game = replace(game, added=True)
        return game.line()


def _append(file: Path, line: str) -> None:
    """Add a line of its own, even if an editor has saved the file with no newline at its end."""
    with file.open("a+b") as output:
        size = output.seek(0, os.SEEK_END)
        output.seek(max(size - 1, 0))
        if output.read(1) not in (b"\n", b""):
            line = f"\n{line}"
        output.write(line.encode())


@contextmanager
def claimed(file: Path | None) -> Iterator[None]:
    """Keep other runs off a file of games, or they would repeat its games or replace them."""
    folder = cache_folder()
    is_a_pipe_or_device = file is not None and file.exists() and not file.is_file()
    if file is None or folder is None or is_a_pipe_or_device:
        yield
        return
    # The lock lies in the cache, so that nothing is left beside the user's file.
    name = hashlib.sha256(os.fsencode(file.resolve())).hexdigest()
    lock = FileLock(folder / "locks" / name)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        message = f"Another run is saving games to {file}. Wait for it, or give another file."
        raise NoughtsError(for_a_terminal(message)) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def saving(
    files: Sequence[Path], builds: Mapping[str, Build] | None = None, *, adding: bool = False
) -> Iterator[Saver]:
    """Yield a saver of games to the files. `builds` says what plays under each name.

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
