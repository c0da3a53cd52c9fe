"""What `dvc.lock` remembers of the files that each stage wrote."""

import functools
import io
import json
import posixpath
from collections.abc import Iterable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from noughts.experiment.project import Project
from noughts.support.errors import NoughtsError
from noughts.support.files import write_text

# DVC folds no line shorter than this.
_LINE_WIDTH = 4096


class DvcLock:
    """The file is read only when it is first needed. All paths start at the project's folder."""

    def __init__(self, listing: Project) -> None:
        self._root = listing.root
        self._folder = posixpath.dirname(listing.params_file)
        self.path = self._root / self._folder / "dvc.lock"

    @functools.cached_property
    def stages(self) -> dict[str, dict[str, str]]:
        """For each stage that has run, the path and the MD5 hash of each of its outputs."""
        if not self.path.is_file():
            return {}
        try:
            content = YAML(typ="safe").load(self.path) or {}
            return {name: self._outputs(stage) for name, stage in content.get("stages", {}).items()}
        except (YAMLError, AttributeError, KeyError, TypeError):
            raise NoughtsError(f"{self.path} is damaged. Restore it with git.") from None

    @functools.cached_property
    def hashes(self) -> dict[str, str]:
        """The MD5 hash of every output, by its path."""
        return {path: md5 for outputs in self.stages.values() for path, md5 in outputs.items()}

    def files_in(self, folder: str) -> dict[str, str]:
        """The MD5 hash of each file that an output folder had, if DVC's cache has that list."""
        md5 = self.hashes.get(folder, "")
        if not md5.endswith(".dir"):
            return {}
        listing = self._root / ".dvc/cache/files/md5" / md5[:2] / md5[2:]
        try:
            return {file["relpath"]: file["md5"] for file in json.loads(listing.read_bytes())}
        except (OSError, KeyError, TypeError, ValueError):
            return {}

    def remove(self, stages: Iterable[str]) -> None:
        """Takes stages out of the file, and leaves the others as they are written."""
        yaml = YAML()
        yaml.width = _LINE_WIDTH
        yaml.preserve_quotes = True
        content = yaml.load(self.path)
        for stage in stages:
            del content["stages"][stage]
        text = io.StringIO()
        yaml.dump(content, text)
        write_text(self.path, text.getvalue())

    def _outputs(self, stage: dict[str, Any]) -> dict[str, str]:
        return {
            posixpath.join(self._folder, output["path"]): str(output.get("md5", ""))
            for output in stage.get("outs", [])
        }
