"""Lists an experiment's runs and models, and tells those that Noughts made from the user's."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import mlflow.artifacts
from mlflow import MlflowClient
from mlflow.entities import LoggedModel, Run, ViewType
from mlflow.exceptions import MlflowException

from noughts.experiment.results import RECORD_FILE
from noughts.tracking import tags


def is_active(run: Run) -> bool:
    return bool(run.info.lifecycle_stage == "active")


def is_whole(run: Run) -> bool:
    """Whether the sync that made the run got to its end.

    The status can't tell, since a user who resumes a run changes it. The end time is set last,
    and stays set.
    """
    return bool(run.info.end_time)


class Inventory:
    """An experiment's contents at one moment. Deleted runs are included."""

    def __init__(self, client: MlflowClient, experiment_id: str) -> None:
        self._client = client
        self._experiment_id = experiment_id
        self.runs: list[Run] = list(
            _every_page(client.search_runs, experiment_id, run_view_type=ViewType.ALL)
        )
        """The newest comes first."""
        self._children = defaultdict[str | None, list[Run]](list)
        for run in self.runs:
            self._children[run.data.tags.get(tags.PARENT)].append(run)

    def of_results(self) -> list[Run]:
        """The runs that stand for a whole result, and not for a seed or a point of it."""
        return [run for run in self.runs if tags.FINGERPRINT in run.data.tags]

    def parts_of(self, run: Run) -> list[Run]:
        """The run's seeds, or the points of its grid."""
        children = self.children_of(run)
        return [child for child in children if child.data.tags.get(tags.LEVEL) != tags.TRIAL]

    def children_of(self, run: Run) -> list[Run]:
        """The run's parts and the trials of its search. Children that a user added are left out."""
        return [
            child
            for child in self._children[run.info.run_id]
            if child.data.tags.get(tags.SOURCE) == tags.PIPELINE and tags.FAMILY in child.data.tags
        ]

    def result_name(self, run: Run) -> str:
        """The name of the run's result, such as `q:seed=2`, whatever the run is called now."""
        # Each release has kept it in another place.
        if name := run.data.tags.get(tags.RESULT_NAME) or run.data.tags.get(tags.ENTRY):
            return str(name)
        try:
            record = mlflow.artifacts.load_dict(f"{run.info.artifact_uri}/{RECORD_FILE}")
        except (MlflowException, OSError):
            return str(run.info.run_name)
        return str(record["name"])

    def model_of(self, run: Run) -> LoggedModel | None:
        """The model that Noughts logged in the run, unless it has been deleted."""
        for model in self._models[run.info.run_id]:
            if tags.RESULT_NAME in model.tags:
                return model
            # Earlier releases named a model after its result, and gave it no such tag.
            if model.name == re.sub(r"[^\w=,-]", "_", self.result_name(run)):
                return model
        return None

    @functools.cached_property
    def _models(self) -> dict[str, list[LoggedModel]]:
        """The models of each run, oldest first."""
        by_run = defaultdict[str, list[LoggedModel]](list)
        models = _every_page(self._client.search_logged_models, self._experiment_id)
        for model in sorted(models, key=lambda model: model.creation_timestamp):
            by_run[model.source_run_id].append(model)
        return by_run


def _every_page(search: Callable[..., Any], experiment_id: str, **options: Any) -> Iterator[Any]:
    token = None
    while True:
        page = search([experiment_id], page_token=token, **options)
        yield from page
        token = page.token
        if not token:
            return
