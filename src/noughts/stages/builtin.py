"""Writes out and grades the tic-tac-toe agents that need no training."""

from noughts.agents.builtin import load_builtin
from noughts.agents.names import BUILTIN
from noughts.agents.store import MODEL_FILE
from noughts.evaluate.exact.measures import HEADLINES, of_result
from noughts.experiment.project import Project
from noughts.experiment.results import Record, publishing
from noughts.experiment.sections import FIXED_RESULTS
from noughts.learn.learner import Evaluation


def write_builtins(project: Project) -> None:
    for name in [name for name in BUILTIN if FIXED_RESULTS.get(name) == f"models/{name}"]:
        agent = load_builtin(name, "tictactoe")
        record = Record(name, "agent", "builtin", "tictactoe", {"algorithm": name})
        with publishing(project, project.model(name), record, HEADLINES) as folder:
            agent.stored().save(folder / MODEL_FILE)
            record.metrics = of_result(agent, Evaluation(), 0, folder)
