"""Names and tags the runs, so that those of the project's present results stand out.

q_learning                           the result that the project has now
q_learning@bold                      made by `dvc exp run --name bold`
q_learning (old 3f9a1c: alpha=0.5)   replaced since, or its entry was renamed or removed
"""

import re
from collections import defaultdict
from collections.abc import Mapping

from mlflow import MlflowClient
from mlflow.entities import Run, RunTag

from noughts.tracking import tags
from noughts.tracking.inventory import Inventory, is_active

# An old run's name shows how its settings differ only if they fit in a plot's legend.
MAX_DIFFERENCES = 2
MAX_CHARACTERS = 60


def experiment_label(name: str, run_tags: Mapping[str, str]) -> str:
    """The name, with that of the DVC experiment that made the result, if one did."""
    experiment = run_tags.get(tags.DVC_EXPERIMENT)
    return f"{name}@{experiment}" if experiment else name


def label_runs(client: MlflowClient, inventory: Inventory, owner: str, current: set[str]) -> None:
    """Bring the project's runs up to date. `current` has the fingerprints of its results."""
    by_entry = defaultdict[str, list[Run]](list)
    for run in inventory.of_results():
        if is_active(run) and run.data.tags.get(tags.OWNER) == owner:
            by_entry[inventory.result_name(run)].append(run)
    for runs in by_entry.values():
        current_runs = [run for run in runs if run.data.tags[tags.FINGERPRINT] in current]
        for run in runs:
            is_current = run in current_runs
            if is_current and len(runs) == 1:
                # An experiment in a new project builds everything, and has nothing to differ from.
                suffix = ""
            elif is_current or tags.DVC_EXPERIMENT in run.data.tags:
                suffix = experiment_label("", run.data.tags)
            else:
                suffix = _old_suffix(run, current_runs[0] if current_runs else None)
            _label(client, inventory, run, suffix, str(is_current).lower())


def _label(client: MlflowClient, inventory: Inventory, run: Run, suffix: str, current: str) -> None:
    """Label a run, its model, and the children that Noughts gave it."""
    run_id = run.info.run_id
    name = inventory.result_name(run)
    if run.info.run_name != name + suffix and _has_a_name_of_ours(run, name):
        client.update_run(run_id, name=name + suffix)
    # The tag `entry` is set only on a run of the first release, which has none.
    wanted = {tags.CURRENT: current, tags.ENTRY: run.data.tags.get(tags.ENTRY, name)}
    changed = [
        RunTag(key, value) for key, value in wanted.items() if run.data.tags.get(key) != value
    ]
    if changed:
        client.log_batch(run_id, tags=changed)
    model = inventory.model_of(run)
    if model and model.tags.get(tags.CURRENT) != current:
        client.set_logged_model_tags(model.model_id, {tags.CURRENT: current})
    for part in inventory.children_of(run):
        if is_active(part):
            _label(client, inventory, part, suffix, current)


def _has_a_name_of_ours(run: Run, name: str) -> bool:
    """Whether the run has one of the names above, and not one that the user gave it."""
    if run.info.run_name in (name, experiment_label(name, run.data.tags)):
        return True
    old_name = re.escape(name) + r" \(old [0-9a-f]{6}(: .+=.*)?\)"
    return re.fullmatch(old_name, run.info.run_name) is not None


def _old_suffix(run: Run, current_run: Run | None) -> str:
    present = current_run.data.params if current_run else {}
    differences = [
        f"{key}={value}"
        for key, value in run.data.params.items()
        if key in present and present[key] != value
    ]
    fits = len(differences) <= MAX_DIFFERENCES and len("".join(differences)) < MAX_CHARACTERS
    if differences and fits:
        return f" (old {run.info.run_id[:6]}: {', '.join(differences)})"
    return f" (old {run.info.run_id[:6]})"
