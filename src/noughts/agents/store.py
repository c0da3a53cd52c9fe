"""An agent, or a part of one, as a JSON header and plain arrays. We unpickle nothing."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noughts.agents import format_1
from noughts.games.registry import GameName
from noughts.support.errors import NoughtsError
from noughts.support.files import atomic

FORMAT = 2
MODEL_FILE = "model.npz"
# Other kinds are parts of agents: nets and books.
AGENT_KINDS = ("table", "search", "network", "code")
MAX_UNPACKED_BYTES = 10**9
MAX_TIMEOUT = 86_400.0
SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    TypeError,
    ValueError,
    MemoryError,
    RuntimeError,
)


class CodeError(NoughtsError):
    """The file is whole, but a user's code in it fails."""


@dataclass(frozen=True)
class Stored:
    kind: str
    game: GameName
    details: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    timeout: float = MAX_TIMEOUT
    """The most seconds that the user allows any code in it. This is not stored."""

    @property
    def games(self) -> tuple[GameName, ...]:
        return tuple(self.details.get("games", [self.game]))

    def stored(self) -> "Stored":
        """Returns itself, so that a learner may yield a net or a book in place of an agent."""
        return self

    def save(self, path: Path) -> None:
        with atomic(path) as spare:
            spare.write_bytes(self.as_bytes())

    def as_bytes(self) -> bytes:
        header = {"format": FORMAT, "kind": self.kind, "game": self.game, "details": self.details}
        contents: dict[str, Any] = {"header": np.array(json.dumps(header)), **self.arrays}
        file = io.BytesIO()
        np.savez_compressed(file, allow_pickle=False, **contents)
        return file.getvalue()

    @classmethod
    def load(cls, path: Path) -> "Stored":
        """Loads from a file, or from a result's folder."""
        path = path if path.suffix == ".npz" else path / MODEL_FILE
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                if sum(part.file_size for part in archive.zip.infolist()) > MAX_UNPACKED_BYTES:
                    raise NoughtsError(f"{path} unpacks to over 1 GB, so it is no agent.")
                arrays = dict(archive)
            header = json.loads(str(arrays.pop("header")))
            if header["format"] > FORMAT:
                raise NoughtsError(
                    f"{path} has format {header['format']}, and this Noughts reads up to "
                    f"{FORMAT}. Upgrade Noughts."
                )
            if header["format"] == 1:
                format_1.upgrade(header, arrays)
            return cls(header["kind"], header["game"], header["details"], arrays)
        except FileNotFoundError:
            raise NoughtsError(f"{path} is not built yet. Run `dvc repro`.") from None
        except SIGNS_OF_DAMAGE:
            raise damaged(path) from None


def is_stored(path: Path) -> bool:
    return path.suffix == ".npz" or (path / MODEL_FILE).is_file()


def damaged(path: Path) -> NoughtsError:
    return NoughtsError(f"{path} is damaged. Run `dvc repro` to rebuild it.")
