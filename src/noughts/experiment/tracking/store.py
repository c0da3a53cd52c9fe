"""Where runs are kept, and what can be done there without the slow import of MLflow."""

import hashlib
import json
import os
import platform
import sqlite3
import urllib.parse
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from noughts.experiment.project import Project
from noughts.runtime.errors import NoughtsError
from noughts.runtime.files import write_json

EXPERIMENT = "noughts"
FINGERPRINT_TAG = "noughts.fingerprint"
OWNER_TAG = "noughts.synced_by"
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
_PATH_COLUMNS = {
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "experiments": "artifact_location",
}
KNOCK_SECONDS = 5
CATCH_UP = "The results are safe on disk. Run `noughts track` once the store is back."


@dataclass(frozen=True)
class Store:
    home: Path
    outside_uri: str | None
    """The user's own store. Without one, runs go to SQLite in the project folder."""

    @classmethod
    def of(cls, project: Project) -> "Store":
        return cls(project.home.resolve(), os.environ.get("MLFLOW_TRACKING_URI") or None)

    @property
    def database(self) -> Path:
        return self.home / "mlflow.db"

    @property
    def uri(self) -> str:
        return self.outside_uri or f"sqlite:///{self.database}"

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

    def known_fingerprints(self) -> set[str]:
        """The results that surely have a run. When in doubt it says none, and MLflow is asked."""
        rows = self._query(
            "SELECT tags.value FROM tags JOIN runs USING (run_uuid) "
            "JOIN experiments USING (experiment_id) WHERE tags.key = ? AND experiments.name = ? "
            "AND runs.status = 'FINISHED' AND experiments.lifecycle_stage = 'active'",
            FINGERPRINT_TAG,
            EXPERIMENT,
        )
        return {fingerprint for (fingerprint,) in rows}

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
            for table, column in _PATH_COLUMNS.items():
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": old, "new": new},
                )

    def _query(self, sql: str, *values: str) -> list[tuple[str]]:
        if self.outside_uri or not self.database.is_file():
            return []
        try:
            with closing(sqlite3.connect(self.database, timeout=30)) as database:
                return database.execute(sql, values).fetchall()
        except sqlite3.Error:
            return []
