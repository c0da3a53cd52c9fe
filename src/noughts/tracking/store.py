"""Where runs are kept, and what can be done there without the slow import of MLflow."""

import hashlib
import json
import os
import platform
import re
import sqlite3
import urllib.parse
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from noughts.experiment.project import Project
from noughts.support.errors import NoughtsError
from noughts.support.files import atomic, write_json

EXPERIMENT = "noughts"
FINGERPRINT_TAG = "noughts.fingerprint"
OWNER_TAG = "noughts.synced_by"
CURRENT_TAG, ENTRY_TAG = "current", "entry"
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
_PATH_COLUMNS = (
    *(("runs", "artifact_uri"), ("logged_models", "artifact_location")),
    *(("model_versions", "source"), ("model_versions", "storage_location")),
    ("experiments", "artifact_location"),
)
_SQLITE = "sqlite:///"
KNOCK_SECONDS = 5
CATCH_UP = "The results are safe on disk. Run `noughts track` once the store is back."


def _sqlite_uri(file: Path) -> str:
    return _SQLITE + file.as_posix().replace("%", "%25").replace("?", "%3F")


@dataclass(frozen=True)
class Store:
    home: Path
    outside_uri: str | None
    """The user's own store. Without one, runs go to SQLite in the project folder."""

    @classmethod
    def of(cls, project: Project) -> "Store":
        """A relative path starts at the project, and not at the copy that an experiment runs in."""
        home, uri = project.home.resolve(), os.environ.get("MLFLOW_TRACKING_URI") or None
        if uri and uri.startswith(_SQLITE):
            path, question, options = uri.removeprefix(_SQLITE).partition("?")
            file = (home / urllib.parse.unquote(path)).resolve()
            uri = None if file == home / "mlflow.db" else _sqlite_uri(file) + question + options
        elif uri and (folder := re.fullmatch(r"(?:file:)?([^:]+)", uri)) and uri != "databricks":
            uri = (home / folder[1]).as_uri() if not folder[1].startswith("/") else uri
        return cls(home, uri)

    @property
    def database(self) -> Path:
        return self.home / "mlflow.db"

    @property
    def uri(self) -> str:
        return self.outside_uri or _sqlite_uri(self.database)

    @property
    def owner(self) -> str:
        """Tells apart the projects that share a store, without saying where they are."""
        place = f"{platform.node()}:{self.home}" if self.outside_uri else ""
        return hashlib.sha256(os.fsencode(place)).hexdigest()[:12]

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    @property
    def artifact_location(self) -> str | None:
        return None if self.is_server else (self.home / "mlartifacts").as_uri()

    def get_ready(self) -> None:
        """Call this before importing MLflow."""
        os.environ.update({**IMPATIENT_MLFLOW, **os.environ, **QUIET_MLFLOW})
        if self.is_server:
            self._knock()
        elif self.uri.startswith(_SQLITE):
            self._create(
                Path(urllib.parse.unquote(self.uri.removeprefix(_SQLITE).partition("?")[0]))
            )

    def _create(self, file: Path) -> None:
        """Under another name first, since MLflow can't finish tables that a kill left half made."""
        if self._is_half_made():
            file.replace(Project(self.home).scratch("half-made-mlflow.db"))
        if not file.exists():
            from mlflow.store.tracking import sqlalchemy_store

            new_store: Any = sqlalchemy_store.SqlAlchemyStore

            with atomic(file) as spare:
                new_store(_sqlite_uri(spare), (self.home / "mlartifacts").as_uri()).engine.dispose()

    def _is_half_made(self) -> bool:
        """MLflow adds its default experiment as soon as the tables are whole."""
        tables = self._query("SELECT name FROM sqlite_master WHERE name = 'experiments'")
        return (
            bool(tables)
            and self._query("SELECT 'none' WHERE NOT EXISTS (SELECT 1 FROM experiments)") != []
        )

    def _knock(self) -> None:
        """A server that connects and then says nothing would hold MLflow for minutes."""
        import requests

        try:
            # Any answer will do, and MLflow checks the certificate and the password afterwards.
            requests.get(f"{self.uri.rstrip('/')}/health", timeout=KNOCK_SECONDS)
        except requests.exceptions.SSLError:
            return
        except requests.RequestException:
            where = urllib.parse.urlsplit(self.uri).netloc.rpartition("@")[2]
            raise NoughtsError(
                f"No MLflow server answers at {where}, which MLFLOW_TRACKING_URI names.\n{CATCH_UP}"
            ) from None

    def deleted_runs(self) -> set[str]:
        """As of the last sync. MLflow forgets which they are when their experiment is deleted."""
        file = self._deleted_runs_file
        return set(json.loads(file.read_bytes())) if file.is_file() else set()

    def remember_deleted_runs(self, run_ids: set[str]) -> None:
        if run_ids != self.deleted_runs():
            write_json(self._deleted_runs_file, sorted(run_ids))

    def note_deleted_runs(self) -> None:
        rows = self._query(
            "SELECT CASE runs.lifecycle_stage WHEN 'deleted' THEN run_uuid END FROM runs "
            "JOIN experiments USING (experiment_id) "
            "WHERE experiments.name = ? AND experiments.lifecycle_stage = 'active'",
            EXPERIMENT,
        )
        if rows:
            self.remember_deleted_runs({run_id for (run_id,) in rows if run_id})

    @property
    def _deleted_runs_file(self) -> Path:
        which = "outside" if self.outside_uri else "local"
        return Project(self.home).scratch(f"deleted-runs-{which}.json")

    def synced(self, created: int | None, more: Iterable[str] = ()) -> set[str]:
        """The results that ever had a run in the experiment made at that time, and now these.

        `mlflow gc` leaves no trace of a deleted run, which would then be added again.
        """
        file = Project(self.home).scratch("synced", f"{created}.json")
        known = set(json.loads(file.read_bytes())) if file.is_file() else set()
        if known != (known := known.union(more)):
            write_json(file, sorted(known))
        return known

    def is_up_to_date(self, wanted: set[str], current: set[str] | None) -> bool:
        """Whether each result has had its run, marked rightly. When in doubt, MLflow is asked."""
        rows = self._query(
            "SELECT creation_time, own.value, status, runs.lifecycle_stage, mark.value FROM runs "
            "JOIN experiments USING (experiment_id) "
            "JOIN tags AS own ON own.run_uuid = runs.run_uuid AND own.key = ? "
            "LEFT JOIN tags AS mark ON mark.run_uuid = runs.run_uuid AND mark.key = ? "
            "WHERE experiments.name = ? AND experiments.lifecycle_stage = 'active'",
            *(FINGERPRINT_TAG, CURRENT_TAG, EXPERIMENT),
        )
        if not rows:
            return False
        finished = {row[1] for row in rows if row[2] == "FINISHED"}
        collected = self.synced(rows[0][0], finished) - {row[1] for row in rows}
        marks = [(key, mark) for _, key, _, stage, mark in rows if stage == "active"]
        is_marked = current is None or all(
            mark == str(key in current).lower() for key, mark in marks
        )
        return wanted <= finished | collected and is_marked

    def experiment_id(self) -> str | None:
        rows = self._query("SELECT experiment_id FROM experiments WHERE name = ?", EXPERIMENT)
        return str(rows[0][0]) if rows else None

    def follow_move(self) -> None:
        """Points artifacts at this folder. MLflow stores absolute paths, and can't change them."""
        rows = self._query("SELECT artifact_location FROM experiments WHERE name = ?", EXPERIMENT)
        old, new = rows[0][0] if rows else None, self.artifact_location
        if old is None or old == new:
            return
        with closing(sqlite3.connect(self.database, timeout=30)) as database, database:
            for table, column in _PATH_COLUMNS:
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": old, "new": new},
                )

    def _query(self, sql: str, *values: str) -> list[Any]:
        if self.outside_uri or not self.database.is_file():
            return []
        try:
            with closing(sqlite3.connect(self.database, timeout=30)) as database:
                return database.execute(sql, values).fetchall()
        except sqlite3.Error:
            return []
