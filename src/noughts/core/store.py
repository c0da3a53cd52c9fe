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
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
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
                    "one. Run `dvc repro` to rebuild it."
                )
            return cls(header["kind"], header["game"], header["details"], arrays)
        except FileNotFoundError:
            raise NoughtsError(f"{path} is not built yet. Run `dvc repro`.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
            raise NoughtsError(f"{path} is damaged. Run `dvc repro` to rebuild it.") from None
