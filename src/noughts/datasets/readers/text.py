"""Opens data files as text, and refuses those that are past the limits."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from noughts.support.errors import NoughtsError

MAX_BYTES = 1_000_000_000
MAX_LINE = 100_000
MAX_LINES = 10_000_000
MAX_FILES = 100_000


def open_text(path: Path, max_bytes: int = MAX_BYTES) -> TextIO:
    if not path.is_file():
        raise NoughtsError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if path.stat().st_size > max_bytes:
        raise NoughtsError(f"{path} is larger than {max_bytes // 10**6:,} MB. Split it.")
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    # What can't be decoded is harmless in a title, and is reported as a bad cell in a row.
    return path.open(encoding=encoding, errors="replace")


def check_limits(path: Path, max_bytes: int = MAX_BYTES) -> None:
    """Measures the lines before any is parsed, and stops as soon as a limit is passed."""
    count = 0
    with open_text(path, max_bytes) as file:
        while block := file.read(1_000_000) + file.readline(MAX_LINE + 1):
            if "\0" in block:
                raise NoughtsError(f"{path} is not text. Save it as CSV.")
            lengths = list(map(len, block.removesuffix("\n").split("\n")))
            if max(lengths) > MAX_LINE:
                where = f"{path}, line {count + lengths.index(max(lengths)) + 1}"
                raise NoughtsError(f"{where}: a line may have {MAX_LINE:,} characters.")
            count += len(lengths)
            if count > MAX_LINES:
                raise NoughtsError(f"{path} has over {MAX_LINES:,} lines. Split it.")


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path) as file:
        yield from enumerate(file, start=1)


def visible_files(folder: Path) -> list[Path]:
    """All those inside, at any depth, bar what editors and operating systems leave behind."""
    found = list(islice(folder.rglob("*"), MAX_FILES + 1))
    files = [
        file
        for file in sorted(found)
        if not file.is_dir()
        and not any(
            part.startswith((".", "__MACOSX", "__pycache__"))
            for part in file.relative_to(folder).parts
        )
        and file.name.lower() not in ("thumbs.db", "desktop.ini")
    ]
    if not files or len(found) > MAX_FILES:
        raise NoughtsError(f"{folder} should hold from 1 to {MAX_FILES:,} files.")
    return files
