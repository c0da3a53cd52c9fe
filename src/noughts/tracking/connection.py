"""Opens a client on the store, and turns the store's failures into errors that name a cure."""

import contextlib
import http.client
import shutil
import sqlite3
import ssl
import tempfile
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from noughts.support.errors import NoughtsError
from noughts.support.files import atomic
from noughts.tracking.moves import follow_move
from noughts.tracking.store import DATABASE, Store, sqlite_uri

HEALTH_CHECK_SECONDS = 5
_CATCH_UP = "The results are safe on disk. Run `noughts track` once the store is back."
_DAMAGED = "The file is damaged: restore it from a copy, or move it away. "
# The first of these phrases that is in MLflow's message chooses the cure.
_CURES = {
    "found version None": _DAMAGED,
    "out-of-date database schema": (
        'Back it up, and run `mlflow db upgrade "{uri}"`. '
        "If a newer MLflow wrote it, upgrade MLflow instead. "
    ),
    "not a database": _DAMAGED,
    "malformed": _DAMAGED,
    "duplicate column": _DAMAGED,
    "is locked": "Close the other program that is writing to it. ",
}


@contextlib.contextmanager
def connected(store: Store) -> Iterator[MlflowClient]:
    """Yield a client. A SQLite store that is missing is made first, and a moved one migrated."""
    if store.is_server:
        _require_an_answer(store.uri)
    try:
        if store.database and store.is_missing:
            _create_database(store.database, store.home)
        client = MlflowClient(store.uri)
        follow_move(client, store)
        yield client
    except (MlflowException, SQLAlchemyError, sqlite3.Error, ImportError) as error:
        raise NoughtsError(_explain(error, store)) from None


def _explain(error: Exception, store: Store) -> str:
    message = str(error)
    cause = message.partition("\n")[0][:200]
    cure = next((cure for phrase, cure in _CURES.items() if phrase in message), "")
    # The address of any other kind of store may hold a password.
    uri = store.uri if store.database else "$MLFLOW_TRACKING_URI"
    return f"MLflow's store failed: {cause}\n{cure.format(uri=uri)}{_CATCH_UP}"


def _create_database(file: Path, home: Path) -> None:
    """Make the database elsewhere first, since MLflow can't finish one that was left half made."""
    # MLflow keeps the file open, which on Windows stops it from being renamed or removed.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        draft = Path(folder, DATABASE)
        # The files of MLflow's own default experiment go under the working folder.
        with contextlib.chdir(home):
            MlflowClient(sqlite_uri(draft)).search_experiments()
        with atomic(file) as spare:
            shutil.copyfile(draft, spare)


def _require_an_answer(uri: str) -> None:
    """Stop unless the server answers. One that connects and says nothing holds MLflow for long."""
    address = urllib.parse.urlsplit(uri)
    host = address.netloc.rpartition("@")[2]
    health_page = f"{address.scheme}://{host}{address.path.rstrip('/')}/health"
    try:
        urllib.request.urlopen(health_page, timeout=HEALTH_CHECK_SECONDS).close()
    except (OSError, http.client.HTTPException) as error:
        # A refusal is an answer too. MLflow has the password and the certificates to try next.
        is_refused = isinstance(error, urllib.error.HTTPError)
        is_untrusted = isinstance(getattr(error, "reason", error), ssl.SSLError)
        if not (is_refused or is_untrusted):
            raise NoughtsError(
                f"No MLflow server answers at {host}, which MLFLOW_TRACKING_URI names.\n{_CATCH_UP}"
            ) from None
