"""Lists and opens the files in a folder or a zip file, without unpacking it or following links."""

import os
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from noughts.support.errors import NoughtsError
from noughts.support.text import for_a_terminal

MAX_READ_BYTES = 20_000_000
SIGNS_OF_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)

_CLUTTER = {
    "__macosx",
    "__pycache__",
    "desktop.ini",
    "node_modules",
    "site-packages",
    "thumbs.db",
    "venv",
}
_SIGNS_OF_A_REPOSITORY = {".git", ".github"}

Kind = Literal["file", "folder", "link", "special", "unreadable", "repository"]
"""A pipe or a device is `special`. A `repository` is a folder's .git, which is not looked into."""


@dataclass(frozen=True, slots=True)
class Entry:
    path: PurePosixPath
    """Its place in what was listed."""
    kind: Kind
    size: int
    source: Path
    """The file on disk: itself, or the zip file that holds it."""
    member: int | None = None
    """Its index in that zip file."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.member is None:
            with open_plain_file(self.source) as file:
                yield file
        else:
            with zipfile.ZipFile(self.source) as archive, open_member(archive, self.member) as file:
                yield file

    def read(self, limit: int = MAX_READ_BYTES) -> bytes:
        """Its first bytes. There are none if it can't be read, which copying it then reports."""
        if self.kind != "file":
            return b""
        try:
            with self.open() as file:
                return file.read(limit)
        except SIGNS_OF_DAMAGE:
            return b""


def printable(name: str | os.PathLike[str]) -> str:
    """A file's name as text, with control characters and bytes that are not UTF-8 spelled out."""
    text = os.fsencode(name).decode("utf-8", "backslashreplace")
    return for_a_terminal(re.sub(r"[\xa0\u2000-\u200a\u202f\u3000]", " ", text))


def entries_in(place: Path) -> list[Entry]:
    """All that a folder or a zip file holds, bar what tools leave behind, in order of path."""
    if place.is_dir():
        return _without_environments(list(_walk(place)))
    if not place.is_file():
        raise NoughtsError(f"{printable(place)} is no folder or zip file.")
    try:
        with zipfile.ZipFile(place) as archive:
            return members_of(archive, place)
    except SIGNS_OF_DAMAGE as error:
        raise NoughtsError(
            f"{printable(place.name)} can't be unpacked: {error}. Download it again."
        ) from None


def members_of(archive: zipfile.ZipFile, source: Path) -> list[Entry]:
    """A zip file's entries, under paths that can't lead out of a folder."""
    found: dict[PurePosixPath, Entry] = {}
    for index, info in enumerate(archive.infolist()):
        # Some Windows tools put backslashes between folders.
        parts = re.sub(r"^[A-Za-z]:(?=[/\\])", "", info.filename).replace("\\", "/").split("/")
        kind: Kind = "file" if parts[-1] else "folder"
        # A zip file keeps the Unix mode in the upper 16 bits.
        if stat.S_ISLNK(info.external_attr >> 16):
            kind = "link"
        path = PurePosixPath()
        for part in parts:
            if part in ("", ".", ".."):
                continue
            path /= part
            if part in _SIGNS_OF_A_REPOSITORY:
                kind = "repository"
                break
        if path.parts and not any(map(_is_clutter, path.parts)):
            found[path] = Entry(path, kind, info.file_size, source, index)
    return _without_environments(list(found.values()))


def open_member(archive: zipfile.ZipFile, index: int) -> IO[bytes]:
    info = archive.infolist()[index]
    # The lowest flag marks a member that is encrypted.
    if info.flag_bits & 1:
        raise RuntimeError("it needs a password")
    # With other methods zipfile puts no bound on the memory that one read takes.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise RuntimeError("it is compressed with a method other than the usual Deflate")
    return archive.open(info)


def open_plain_file(path: Path) -> IO[bytes]:
    """Opens a file, unless it has become a link, a pipe or a device since it was listed."""
    if not stat.S_ISREG(path.lstat().st_mode):
        raise OSError("it is not a plain file")
    return path.open("rb")


def _walk(root: Path) -> Iterator[Entry]:
    waiting = [PurePosixPath()]
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(root / folder) as listing:
                children = [_entry(folder / child.name, child) for child in listing]
        except OSError as error:
            if not folder.parts:
                raise NoughtsError(f"{printable(root)} can't be read: {error.strerror}.") from None
            yield Entry(folder, "unreadable", 0, root / folder)
            continue
        for child in children:
            if _is_clutter(child.path.name):
                continue
            yield child
            if child.kind == "folder":
                waiting.append(child.path)


def _entry(path: PurePosixPath, child: os.DirEntry[str]) -> Entry:
    status = child.stat(follow_symlinks=False)
    kind: Kind = "special"
    if child.name in _SIGNS_OF_A_REPOSITORY:
        kind = "repository"
    elif stat.S_ISLNK(status.st_mode):
        kind = "link"
    elif stat.S_ISDIR(status.st_mode):
        kind = "folder"
    elif stat.S_ISREG(status.st_mode):
        kind = "file"
    return Entry(path, kind, status.st_size, Path(child.path))


def _is_clutter(name: str) -> bool:
    # A student who has one name is often enrolled with a full stop for the other.
    is_a_student = "_assignsubmission_" in name and not name.startswith(("._", ".~"))
    if is_a_student or name in _SIGNS_OF_A_REPOSITORY:
        return False
    return name.startswith(".") or name.lower() in _CLUTTER


def _without_environments(entries: list[Entry]) -> list[Entry]:
    """Drops the scripts and libraries of virtual environments, whatever they are called."""
    homes = [entry.path.parent for entry in entries if entry.path.name == "pyvenv.cfg"]
    inner = ("bin", "include", "Include", "lib", "Lib", "lib64", "Scripts", "share")
    dropped = {home / name for home in homes for name in inner}
    if dropped:
        entries = [one for one in entries if dropped.isdisjoint([one.path, *one.path.parents])]
    return sorted(entries, key=lambda entry: entry.path.parts)
