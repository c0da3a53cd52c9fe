"""A data file's lines, however they were saved."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from noughts.support.errors import NoughtsError

MAX_BYTES = 1_000_000_000
MAX_LINE = 100_000
MAX_LINES = 10_000_000
MAX_FILES = 100_000
SAMPLE_LINES = 200
MAX_TITLES = 20
BLOCK = 4_000_000  # characters

Line = tuple[int, str]
"""A line's number, from 1, and its text."""


def open_text(path: Path, max_bytes: int = MAX_BYTES) -> TextIO:
    if not path.is_file():
        raise NoughtsError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    if path.stat().st_size > max_bytes:
        raise NoughtsError(f"{path} is larger than {max_bytes // 10**6:,} MB. Split it.")
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    # What can't be decoded is harmless in a title, and is reported as a bad cell in a row.
    return path.open(encoding=encoding, errors="replace")


def blocks_of_lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Some lines at a time, with the number of the first."""
    first = 1
    with open_text(path) as file:
        while text := file.read(BLOCK) + file.readline(MAX_LINE + 1):
            block = (
                (_arff_as_csv(text, path) if first == 1 else text).removesuffix("\n").split("\n")
            )
            longest = max(block, key=len)
            if len(longest) > MAX_LINE:
                where = f"{path}, line {first + block.index(longest)}"
                raise NoughtsError(f"{where}: a line may have {MAX_LINE:,} characters.")
            if first + len(block) - 1 > MAX_LINES:
                raise NoughtsError(f"{path} has over {MAX_LINES:,} lines. Split it.")
            yield first, block
            first += len(block)


def _arff_as_csv(text: str, path: Path) -> str:
    """Its rows are CSV already. They keep their line numbers, under a header of its attributes."""
    if not (data := re.search(r"(?im)^@data.*", text)):
        return text
    from scipy.io import arff

    try:
        names = arff.loadarff(io.StringIO(text[: data.end()]))[1].names()
    except (ValueError, OSError, NotImplementedError, StopIteration) as error:
        raise NoughtsError(f"{path} is ARFF, but its attributes can't be read: {error}") from None
    return "\n" * text.count("\n", 0, data.start()) + ",".join(names) + text[data.end() :]


def numbered_lines(path: Path) -> Iterator[Line]:
    for first, block in blocks_of_lines(path):
        yield from enumerate(block, start=first)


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


def first_lines(path: Path) -> list[Line]:
    filled = (line for line in numbered_lines(path) if line[1].strip(" \t\n,;"))
    sample = list(islice(filled, SAMPLE_LINES))
    if not sample:
        raise NoughtsError(f"{path} is empty.")
    if any("\0" in text for _, text in sample):
        raise NoughtsError(f"{path} is not text. Save it as CSV.")
    return sample


def looks_like_data(line: str) -> bool:
    """Mostly numbers or marks, some of them the same, which is true of no title or header."""
    words = re.findall(r"[\w.-]+", line.lower())
    marks = [word for word in words if re.fullmatch(r"-?[\d.]+|[xob]|true|false", word)]
    return 2 * len(marks) > len(words) and len(set(marks)) < len(marks)
