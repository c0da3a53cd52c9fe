from noughts.core.project import Project
from noughts.core.results import Record, publishing
from noughts.tictactoe.builtin import BUILTIN
from noughts.tictactoe.grading import Grader
from pipeline.tictactoe.shared import GAME, HEADLINES, AgentWriter, read_solution


def main() -> None:
    """Write out and grade the agents that need no training, so that entries can depend on them."""
    project = Project.find()
    solution = read_solution(project)
    for name, build in BUILTIN.items():
        record = Record(name, "agent", "builtin", GAME, {"algorithm": name})
        with publishing(project, project.model(name), record, HEADLINES) as folder:
            AgentWriter(folder, record, Grader(solution)).finish(build(solution))
