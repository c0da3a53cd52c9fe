"""Where a project's runs are kept. Importing this does not import MLflow, which takes seconds."""

import hashlib
import os
import platform
import re
import urllib.parse
from dataclasses import dataclass
from pathlib import Path

from noughts.experiment.project import Project

DEFAULT_EXPERIMENT = "noughts"
DATABASE = "mlflow.db"
ARTIFACTS = "mlartifacts"
# Without this tag the UI opens on its pages for language models.
KIND_TAG = {"mlflow.experimentKind": "custom_model_development"}
# It needs this in its address too.
TRAINING_VIEW = "workflowType=machine_learning"

# MLflow reads these as it is imported. Left alone, it reports usage to its makers, fetches a
# catalogue from the web, and retries an unreachable server for four minutes.
QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
}
IMPATIENT_MLFLOW = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
_SQLITE = "sqlite:///"


def configure_mlflow() -> None:
    """Set MLflow's environment variables. Call this before importing it."""
    os.environ.update(QUIET_MLFLOW)
    for name, value in IMPATIENT_MLFLOW.items():
        os.environ.setdefault(name, value)


def sqlite_uri(file: Path) -> str:
    return _SQLITE + file.as_posix().replace("%", "%25").replace("?", "%3F")


@dataclass(frozen=True)
class Store:
    home: Path
    """The project's folder."""
    outside_uri: str | None
    """The store that MLFLOW_TRACKING_URI names. Without one, runs go to SQLite in `home`."""
    experiment_name: str

    @classmethod
    def of(cls, project: Project) -> "Store":
        home = project.home.resolve()
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or DEFAULT_EXPERIMENT
        uri = os.environ.get("MLFLOW_TRACKING_URI")
        if uri:
            uri = _made_absolute(uri, home)
        is_outside = bool(uri) and uri != sqlite_uri(home / DATABASE)
        return cls(home, uri if is_outside else None, name)

    @property
    def uri(self) -> str:
        return self.outside_uri or sqlite_uri(self.home / DATABASE)

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def database(self) -> Path | None:
        """The store's file, if it is kept in SQLite."""
        if not self.uri.startswith(_SQLITE):
            return None
        path = self.uri.removeprefix(_SQLITE).partition("?")[0]
        return Path(urllib.parse.unquote(path))

    @property
    def is_missing(self) -> bool:
        """Whether the store is a SQLite file that has not been made yet."""
        if self.database is None:
            return False
        return not self.database.is_file() or self.database.stat().st_size == 0

    @property
    def artifacts(self) -> Path:
        """The folder for a new experiment's files, unless a server keeps them."""
        return self.home / ARTIFACTS

    @property
    def owner(self) -> str:
        """A tag that tells apart the projects that share a store, without saying where they are."""
        place = f"{platform.node()}:{self.home}" if self.outside_uri else ""
        return hashlib.sha256(os.fsencode(place)).hexdigest()[:12]

    def scratch(self, *parts: str) -> Path:
        return Project(self.home).scratch(*parts)


def _made_absolute(uri: str, home: Path) -> str:
    """Start a relative path at the project, and not at the copy that `dvc exp run` works in."""
    if uri.startswith(_SQLITE):
        path, question_mark, options = uri.removeprefix(_SQLITE).partition("?")
        file = (home / urllib.parse.unquote(path)).resolve()
        if file == home / DATABASE:
            return sqlite_uri(file)
        return sqlite_uri(file) + question_mark + options
    relative_folder = re.fullmatch(r"(?:file:)?([^:/][^:]*)", uri)
    if relative_folder and uri != "databricks":
        return (home / relative_folder[1]).as_uri()
    return uri
