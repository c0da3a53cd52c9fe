"""Searches for an entry's best settings with Optuna, and trains the winner on fresh seeds.

    models/tuned              the entry: the winner, trained on the entry's own seeds
    models/tuned/trials/7     the record of one trial, `tuned:trial=7`
    models/tuned/trials.csv   every trial's settings and value

Optuna's next trial depends only on its seed and on the values so far. So a killed search needs no
database: it starts again, and reads the value of each finished trial in place of training it.

Source: Akiba et al., "Optuna: A Next-generation Hyperparameter Optimization Framework" (2019).
"""

import csv
import functools
import hashlib
import itertools
import json
import math
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import optuna
from pydantic import JsonValue

from noughts.experiment.entries import Entry
from noughts.experiment.objective import Objective
from noughts.experiment.results import RECORD_FILE, TRIALS, Record, children, seal
from noughts.experiment.trials import FailedRunError
from noughts.learn.learner import Learner
from noughts.support.errors import NoughtsError
from noughts.support.files import writing
from noughts.support.grid import changed, label_of, text_of
from noughts.support.progress import notice
from noughts.support.seeds import derive
from noughts.support.text import for_a_spreadsheet
from noughts.support.tuning import Direction, Range, Tuning
from noughts.support.versions import hash_of, library_version

Changes = dict[str, JsonValue]
Train = Callable[[Learner, Record, Path], None]
"""Trains each seed of those settings, and fills the record and the folder with the result."""

TRIALS_FILE = "trials.csv"
VALUE = "tune/value"
# The trials' seeds start this far above the project's, where no entry's seeds count up to.
SEED_OFFSET = 1_000_000
MOST_RANDOM_TRIALS = 10
# A setting is rounded to this many significant digits, so that it is easy to copy into an entry.
DIGITS = 4


@dataclass(frozen=True)
class Search:
    """One entry's search."""

    entry: Entry[Learner]
    tuning: Tuning
    inputs: Mapping[str, Any]
    record: Record
    """The entry's record. It is empty until the winner is trained."""

    def run(self, folder: Path, try_out: Train, train: Train) -> None:
        """Runs the trials with `try_out`, and then fills the entry's folder by `train`."""
        objective = Objective(self.tuning.metric)
        trials = self._run_trials(try_out, objective)
        best = self._best_of(trials)
        winner = best.params["tuned"]

        self.record.params["tuned"] = winner
        train(self._settings(winner), self.record, folder)
        fresh_value = objective.value_of(_seeds_in(folder, self.record))
        self.record.metrics |= {
            "tune/value_in_search": best.metrics[VALUE],
            "tune/value_on_fresh_seeds": fresh_value,
            "tune/best_trial": best.params["trial"],
            "tune/failed_trials": sum(VALUE not in trial.metrics for trial in trials),
        }

        for trial in trials:
            seal(folder / TRIALS / str(trial.params["trial"]), trial)
        self._write_table(folder / TRIALS_FILE, trials)
        notice(
            f"Trial {best.params['trial']} won, with {label_of(winner)}.\n"
            f"Its {self.tuning.metric} is {fresh_value:,.6g} on fresh seeds, "
            f"and was {best.metrics[VALUE]:,.6g} in the search."
        )

    def clear(self) -> None:
        """Removes the finished trials that were kept in case the search was killed."""
        shutil.rmtree(self._kept, ignore_errors=True)

    def _run_trials(self, try_out: Train, objective: Objective) -> list[Record]:
        study = self._new_study()
        worst = -math.inf if self.tuning.maximizes else math.inf
        trials = []
        failures = []
        for number in range(1, self.tuning.trials + 1):
            asked = study.ask()
            changes = {key: self._suggest(asked, key) for key in self.tuning.ranges}
            trial = self._new_record(number, changes)
            try:
                trial = self._recall(trial) or self._try(trial, try_out, objective)
            except FailedRunError as error:
                failures.append(error)
                outcome = f"failed: {error}"
            else:
                objective.require_equal_lengths(trial)
                outcome = f"{self.tuning.metric} {trial.metrics[VALUE]:,.6g}"
            notice(f"Trial {number} of {self.tuning.trials}, {label_of(changes)}: {outcome}")
            # Optuna learns nothing from a trial that is marked as failed, so it is told the worst.
            study.tell(asked, trial.metrics.get(VALUE, worst))
            trials.append(trial)
        if len(failures) == len(trials):
            raise NoughtsError(f"every trial failed. The first: {failures[0]}")
        return trials

    def _new_study(self) -> optuna.Study:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=min(self.tuning.trials // 2, MOST_RANDOM_TRIALS),
            seed=derive(self.entry.project.seed, "tuning") % 2**32,
        )
        direction: Direction = "maximize" if self.tuning.maximizes else "minimize"
        return optuna.create_study(sampler=sampler, direction=direction)

    def _suggest(self, asked: optuna.Trial, key: str) -> JsonValue:
        span = self.tuning.ranges[key]
        if span.choices:
            # Optuna takes no lists or maps as choices, so it chooses among their texts.
            by_text = {text_of(choice): choice for choice in span.choices}
            return by_text[asked.suggest_categorical(key, list(by_text))]
        low, high = self._ends(key, span)
        if isinstance(low, int) and isinstance(high, int):
            return asked.suggest_int(key, low, high, log=span.log)
        value = asked.suggest_float(key, low, high, log=span.log)
        rounded = float(f"{value:.{DIGITS}g}")
        return rounded if low <= rounded <= high else value

    def _ends(self, key: str, span: Range) -> list[float]:
        """Gives a range's ends in the setting's own type: for `epsilon`, 0 and 1 are not whole."""
        ends = []
        for end in span.extremes:
            value: Any = changed(self.entry.settings, {key: end}, "tune.ranges").model_dump()
            for part in key.split(".", 1):
                value = value[part]
            ends.append(value)
        return ends

    def _new_record(self, number: int, changes: Changes) -> Record:
        params = {key: value for key, value in self.record.params.items() if key != "tune"}
        params |= {"trial": number, "tuned": changes}
        for key, value in changes.items():
            if key in params:
                params[key] = value
        name = f"{self.record.name}:trial={number}"
        return replace(self.record, name=name, params=params, metrics={}, curves={})

    def _recall(self, trial: Record) -> Record | None:
        """Finds the trial's result, if it was finished before the search was killed."""
        folder = self._kept / str(trial.params["trial"])
        if not (folder / RECORD_FILE).is_file():
            return None
        kept = Record.load(folder)
        return kept if kept.params["tuned"] == trial.params["tuned"] else None

    def _try(self, empty: Record, try_out: Train, objective: Objective) -> Record:
        """Trains a trial, and keeps its figures but not its agents."""
        trial = replace(empty, params=dict(empty.params), metrics={}, curves={})
        try:
            settings = self._settings(trial.params["tuned"] | {"seeds": self._trial_seeds})
        except NoughtsError as error:
            # Each value was checked alone, but they may not go together.
            raise FailedRunError(str(error)) from None
        with tempfile.TemporaryDirectory() as folder:
            try_out(settings, trial, Path(folder))
            trial.metrics[VALUE] = objective.value_of(_seeds_in(Path(folder), trial))
        seal(self._kept / str(trial.params["trial"]), trial)
        return trial

    def _settings(self, changes: Changes) -> Learner:
        plain = changed(self.entry.settings, changes | {"tune": None}, "tune.ranges")
        return plain.completed(self.inputs)

    def _best_of(self, trials: list[Record]) -> Record:
        """Picks the trial with the best value, and of equals the first."""
        finished = [trial for trial in trials if VALUE in trial.metrics]
        if len(finished) > 1 and len({trial.metrics[VALUE] for trial in finished}) == 1:
            notice(
                f"Every trial has the same {self.tuning.metric}, so the winner is only the first. "
                "Try another metric, or another length of training."
            )
        pick = max if self.tuning.maximizes else min
        return pick(finished, key=lambda trial: trial.metrics[VALUE])

    def _write_table(self, path: Path, trials: list[Record]) -> None:
        with writing(path) as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["trial", *self.tuning.ranges, VALUE])
            for trial in trials:
                cells = [
                    for_a_spreadsheet(value) if isinstance(value, str) else text_of(value)
                    for value in trial.params["tuned"].values()
                ]
                writer.writerow([trial.params["trial"], *cells, trial.metrics.get(VALUE, "")])

    @property
    def _trial_seeds(self) -> list[int]:
        """All trials share these seeds, and none of them is one of the entry's own."""
        first = self.entry.project.seed
        own = self.entry.settings.seed_list(first)
        others = (seed for seed in itertools.count(first + SEED_OFFSET) if seed not in own)
        return list(itertools.islice(others, self.tuning.seeds))

    @functools.cached_property
    def _kept(self) -> Path:
        """The folder of finished trials. It lies outside DVC's outputs, which DVC deletes."""
        files = [hash_of(value) for value in self.inputs.values() if isinstance(value, Path)]
        # The key covers all that shapes a trial, so that none is recalled across a change.
        recipe = [self.record.params, self.record.inputs, files, self._trial_seeds]
        key = hashlib.sha256(json.dumps([*recipe, library_version()]).encode()).hexdigest()
        return self.entry.project.scratch("checkpoints", f"{self.entry.name}-{key[:16]}")


def _seeds_in(folder: Path, record: Record) -> list[Record]:
    return [Record.load(seed) for seed in children(folder)] or [record]
