"""Marks the runs and models of the results that the project has now, and renames the older ones."""

from collections import defaultdict
from contextlib import suppress

from mlflow import MlflowClient
from mlflow.entities import Run, RunTag
from mlflow.exceptions import MlflowException

from noughts.tracking.experiment import PARENT_TAG, all_runs
from noughts.tracking.store import CURRENT_TAG, ENTRY_TAG, FINGERPRINT_TAG, OWNER_TAG

MOST_DIFFERENCES = 2


def entry_of(run: Run) -> str:
    """The name that it was given at first."""
    return str(run.data.tags.get(ENTRY_TAG, run.info.run_name))


def mark_current(client: MlflowClient, experiment: str, owner: str, current: set[str]) -> None:
    runs = [run for run in all_runs(client, experiment) if run.info.lifecycle_stage == "active"]
    children = defaultdict[str, list[Run]](list)
    for run in runs:
        children[run.data.tags.get(PARENT_TAG, "")].append(run)
    own = [run for run in runs if run.data.tags.get(OWNER_TAG) == owner]
    now = {entry_of(run): run for run in own if run.data.tags[FINGERPRINT_TAG] in current}

    def mark(run: Run, is_current: str, suffix: str) -> None:
        if run.data.tags.get(CURRENT_TAG) == is_current:
            return
        for child in children[run.info.run_id]:
            mark(child, is_current, suffix)
        for output in run.outputs.model_outputs if run.outputs else []:
            with suppress(MlflowException):  # the user may have deleted it
                client.set_logged_model_tags(output.model_id, {CURRENT_TAG: is_current})
        entry, name = entry_of(run), run.info.run_name
        # A name that the user gave it is left alone.
        if name != entry + suffix and (name == entry or name.startswith(f"{entry} (old")):
            client.update_run(run.info.run_id, name=entry + suffix)
        client.log_batch(
            run.info.run_id, tags=[RunTag(ENTRY_TAG, entry), RunTag(CURRENT_TAG, is_current)]
        )

    for run in own:
        is_current, newer = run.data.tags[FINGERPRINT_TAG] in current, now.get(entry_of(run))
        # One of DVC's experiments is another try, and no older version.
        was_ours = "dvc_experiment" not in run.data.tags or run.data.tags.get(CURRENT_TAG) == "true"
        suffix = _how_it_differs(run, newer) if newer and was_ours and not is_current else ""
        mark(run, str(is_current).lower(), suffix)


def _how_it_differs(run: Run, newer: Run) -> str:
    params = run.data.params.items()
    differences = [
        f"{key}={value}" for key, value in params if newer.data.params.get(key, value) != value
    ]
    is_short = len(differences) <= MOST_DIFFERENCES and len("".join(differences)) < 60
    shown = f": {', '.join(differences)}" if differences and is_short else ""
    return f" (old {run.info.run_id[:6]}{shown})"
