"""Stored models: a JSON header and plain arrays in one `.npz` file. Nothing is ever unpickled."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noughts.core.errors import NoughtsError
from noughts.core.files import atomic

FORMAT = 1
MODEL_FILE = "model.npz"
MAX_UNPACKED_BYTES = 10**9
_SIGNS_OF_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError),
    *(KeyError, TypeError, ValueError, MemoryError, RuntimeError),
)


@dataclass(frozen=True)
class Stored:
    kind: str
    game: str
    details: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def save(self, path: Path) -> None:
        header = {"format": FORMAT, "kind": self.kind, "game": self.game, "details": self.details}
        contents: dict[str, Any] = {"header": np.array(json.dumps(header)), **self.arrays}
        with atomic(path) as spare, spare.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **contents)

    @classmethod
    def load(cls, path: Path, kind: str | None = None) -> "Stored":
        """From a file, or from a result's folder."""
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
            if kind not in (None, header["kind"]):
                raise NoughtsError(
                    f"{path} holds a {header['kind']} model for {header['game']}, not a {kind} "
                    "one. Ask for its game, or run `dvc repro` to rebuild it."
                )
            return cls(header["kind"], header["game"], header["details"], arrays)
        except FileNotFoundError:
            raise NoughtsError(f"{path} is not built yet. Run `dvc repro`.") from None
        except _SIGNS_OF_DAMAGE:
            raise damaged(path) from None


def damaged(path: Path) -> NoughtsError:
    return NoughtsError(f"{path} is damaged. Run `dvc repro` to rebuild it.")
