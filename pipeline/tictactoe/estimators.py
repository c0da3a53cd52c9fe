import gzip
import pickle
from pathlib import Path

from noughts.core.progress import notice
from noughts.core.project import Project
from noughts.core.results import Record
from noughts.tictactoe.learners import estimators
from noughts.tictactoe.learners.supervised import fit_and_score
from noughts.tictactoe.rules import SYMBOLS
from noughts.tictactoe.settings import Estimator
from pipeline.tictactoe.shared import GAME, read_examples, read_solution, writing_agent


def main(name: str) -> None:
    """Train and grade one entry of `sklearn`."""
    project = Project.find()
    settings, seed = project.entry("sklearn", name, Estimator), project.seed
    record = Record.of(project, "sklearn", name, settings, kind="agent", game=GAME)
    solution = read_solution(project)
    with writing_agent(project, record, solution) as agent:
        examples = read_examples(project, settings, record)
        fitted = fit_and_score(
            solution, examples, lambda rows: estimators.fit(rows, settings, seed), settings, seed
        )
        record.metrics |= fitted.metrics
        agent.finish(fitted.policy)
        _keep_for_the_user(fitted.model, agent.folder / "estimators.pkl.gz")


def _keep_for_the_user(model: estimators.Classifiers, path: Path) -> None:
    """Noughts plays from the table, and never loads this file."""
    try:
        pickled = pickle.dumps({SYMBOLS[mark]: heads for mark, heads in model.heads.items()})
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        notice(f"The estimator can't be pickled, so only its table is kept: {error}")
        return
    path.write_bytes(gzip.compress(pickled, compresslevel=1, mtime=0))
