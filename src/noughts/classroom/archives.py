"""Copies one student's files and unpacks their zips, within limits that are checked first."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from noughts.agents.names import is_code
from noughts.classroom.downloads import (
    SIGNS_OF_DAMAGE,
    Entry,
    members_of,
    open_member,
    open_plain_file,
    printable,
)
from noughts.support.errors import NoughtsError

MAX_BYTES = 10**9
MAX_FILES = 10_000
MAX_ZIPS = 100

Files = Mapping[PurePosixPath, Entry]
"""A student's files and folders, by the path that each has in the copy."""


@dataclass(frozen=True)
class Item:
    """A file or folder of the copy, ready to be read."""

    path: PurePosixPath
    entry: Entry
    archive: zipfile.ZipFile | None

    def open(self) -> IO[bytes]:
        if self.archive is None or self.entry.member is None:
            return open_plain_file(self.entry.source)
        return open_member(self.archive, self.entry.member)


def is_zip(path: PurePosixPath) -> bool:
    return path.suffix.lower() == ".zip"


def only_zip(files: Files) -> Entry | None:
    """The zip file that is the whole hand-in, and so is unpacked at the top of the copy."""
    if len(files) != 1:
        return None
    ((path, entry),) = files.items()
    return entry if entry.kind == "file" and is_zip(path) else None


def copy(files: Files, folder: Path, scratch: Path) -> None:
    """Copies the files into `folder`. Nothing is written unless the total is within the limits."""
    with contents(files, scratch) as items:
        for item in items:
            with _blaming(item.path, "copied"):
                _write(item, folder)


@contextmanager
def contents(files: Files, scratch: Path) -> Iterator[list[Item]]:
    """What the copy would hold. A zip with code in it becomes a folder of the zip's name."""
    with ExitStack() as stack:
        yield _Survey(stack, scratch).of(files)


class _Survey:
    """Reads the index of each zip, and keeps the running totals."""

    def __init__(self, stack: ExitStack, scratch: Path) -> None:
        self._stack = stack
        self._scratch = scratch
        self._bytes = 0
        self._files = 0
        self._zips = 0

    def of(self, files: Files) -> list[Item]:
        download = None
        items = []
        for path, entry in files.items():
            if entry.member is not None and download is None:
                with _blaming(PurePosixPath(entry.source.name), "unpacked"):
                    download = self._stack.enter_context(zipfile.ZipFile(entry.source))
            items.append(Item(path, entry, download))
        self._count(items, "The hand-in")
        if only_zip(files):
            items = self._inside(items[0], PurePosixPath())
        return self._with_zips_opened(items)

    def _with_zips_opened(self, items: list[Item]) -> list[Item]:
        has_code = any(is_code(item.path.name) for item in items)
        opened = []
        for item in items:
            if item.entry.kind != "file" or not is_zip(item.path):
                opened.append(item)
                continue
            inside = self._with_zips_opened(self._inside(item, item.path))
            # Code may open a zip of data as it is, such as a model that Stable-Baselines3 saved.
            is_data = has_code and not any(is_code(one.path.name) for one in inside)
            opened += [item] if is_data else inside
        return opened

    def _inside(self, item: Item, place: PurePosixPath) -> list[Item]:
        self._zips += 1
        if self._zips > MAX_ZIPS:
            raise NoughtsError(f"The hand-in has over {MAX_ZIPS} zip files. Ask for just one.")
        with _blaming(item.path, "unpacked"):
            archive = self._stack.enter_context(zipfile.ZipFile(self._seekable(item)))
        members = members_of(archive, item.entry.source)
        plain = [entry for entry in members if entry.kind in ("file", "folder")]
        items = [Item(place / entry.path, entry, archive) for entry in plain]
        self._count(items, f"With {printable(item.path.name)}, the hand-in")
        return items

    def _seekable(self, item: Item) -> IO[bytes]:
        """Opens a zip. Its index is at its end, so one inside another is first copied out."""
        file = self._stack.enter_context(item.open())
        if item.archive is None:
            return file
        self._scratch.mkdir(parents=True, exist_ok=True)
        spare = self._stack.enter_context(tempfile.TemporaryFile(dir=self._scratch))  # noqa: SIM115
        shutil.copyfileobj(file, spare)
        return spare

    def _count(self, items: list[Item], subject: str) -> None:
        self._bytes += sum(item.entry.size for item in items if item.entry.kind == "file")
        self._files += len(items)
        cure = "Ask for only the agent and the data that it needs."
        if self._bytes > MAX_BYTES:
            raise NoughtsError(f"{subject} unpacks to over {MAX_BYTES / 10**9:g} GB. {cure}")
        if self._files > MAX_FILES:
            raise NoughtsError(f"{subject} has over {MAX_FILES:,} files. {cure}")


def _write(item: Item, folder: Path) -> None:
    target = folder / item.path
    # On Windows a part such as "C:name" starts a path afresh.
    if not target.is_relative_to(folder):
        raise OSError("its name leads out of the folder")
    if item.entry.kind == "folder":
        target.mkdir(parents=True, exist_ok=True)
        return
    if item.entry.kind == "unreadable":
        raise OSError("it can't be read")
    target.parent.mkdir(parents=True, exist_ok=True)
    with item.open() as source, target.open("wb") as copied:
        shutil.copyfileobj(source, copied)


@contextmanager
def _blaming(path: PurePosixPath, verb: str) -> Iterator[None]:
    try:
        yield
    except SIGNS_OF_DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error) or "it is cut short"
        raise NoughtsError(
            f"{printable(path)} can't be {verb}: {printable(cause)}. Ask for it again."
        ) from None
