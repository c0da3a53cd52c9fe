import gzip
import pickle
from pathlib import Path

from noughts.core.progress import notice
from noughts.core.project import Project
from noughts.core.results import Record
from noughts.tictactoe.learners import estimators
from noughts.tictactoe.learners.supervised import choose_examples, fit_and_score
from noughts.tictactoe.rules import SYMBOLS
from noughts.tictactoe.settings import Estimator
from pipeline.tictactoe.shared import GAME, AgentWriter, read_rows, read_solution, train_agents


def main(name: str) -> None:
    """Train and grade one entry of `sklearn`."""
    project = Project.find()
    entry = project.entry("sklearn", name, Estimator)
    record = Record.of(project, "sklearn", name, entry, kind="agent", game=GAME)
    solution, rows = read_solution(project), read_rows(project, entry.dataset, record)

    def train(settings: Estimator, seed: int, agent: AgentWriter) -> None:
        fitted = fit_and_score(
            solution,
            choose_examples(rows, settings),
            lambda examples: estimators.fit(examples, settings, seed),
            settings,
            seed,
        )
        agent.record.metrics |= fitted.metrics
        agent.finish(fitted.policy)
        _keep_for_the_user(fitted.model, agent.folder / "estimators.pkl.gz")

    train_agents(project, record, entry, solution, train)


def _keep_for_the_user(model: estimators.Classifiers, path: Path) -> None:
    """Noughts plays from the table, and never loads this file."""
    try:
        pickled = pickle.dumps({SYMBOLS[mark]: heads for mark, heads in model.heads.items()})
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        notice(f"The estimator can't be pickled, so only its table is kept: {error}")
        return
    path.write_bytes(gzip.compress(pickled, compresslevel=1, mtime=0))
