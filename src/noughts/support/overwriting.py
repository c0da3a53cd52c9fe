"""Keeps `--out` from replacing a file that Noughts did not write, or that was edited since."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from noughts.support.errors import NoughtsError
from noughts.support.text import for_a_terminal

_SIGNED_BY = "Written by Noughts "
_HASH_DIGITS = 12
_SIGNATURE = re.compile(f"{_SIGNED_BY}[0-9a-f]{{{_HASH_DIGITS}}}")
# No page or submission comes near this, so a larger file need not be read.
_MAX_BYTES = 100_000_000


def require_replaceable(path: Path, is_ours: Callable[[Path], bool], *, force: bool) -> None:
    """Refuses a path if writing there would lose something of the user's."""
    name = for_a_terminal(str(path))
    if path.is_dir():
        raise NoughtsError(f"{name} is a folder, so no file can go there. Give another --out.")
    # A pipe, a device or an empty file has nothing to lose.
    has_content = path.is_file() and path.stat().st_size > 0
    if has_content and not force and not is_ours(path):
        raise NoughtsError(
            f"{name} is not a file that this command wrote, or it was edited since. "
            "Give another --out, or --force to replace it."
        )


@dataclass(frozen=True)
class SignedFormat:
    """A kind of text file whose last line is a comment with the hash of the rest."""

    comment: str
    """A comment in this format, with `{}` for its text."""
    is_ours_unsigned: Callable[[str], bool]
    """Recognises a text of ours that has no signature, as earlier releases wrote them."""

    def signed(self, text: str) -> str:
        """Adds the signature to a text that ends with a newline."""
        # Git and editors change line endings, and that is no edit.
        content = text.replace("\r\n", "\n").replace("\r", "\n").encode()
        signature = _SIGNED_BY + hashlib.sha256(content).hexdigest()[:_HASH_DIGITS]
        return f"{text}{self.comment.format(signature)}\n"

    def is_ours(self, path: Path) -> bool:
        """Says whether Noughts wrote a file, and nobody is seen to have edited it."""
        if path.stat().st_size > _MAX_BYTES:
            return False
        text = path.read_text(encoding="utf-8", errors="replace")
        if not _SIGNATURE.search(text):
            return self.is_ours_unsigned(text)
        all_but_the_last_line = text.removesuffix("\n").rpartition("\n")[0] + "\n"
        return text == self.signed(all_but_the_last_line)
