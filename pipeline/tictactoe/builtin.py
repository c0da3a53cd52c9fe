from noughts.core.project import Project
from noughts.core.results import Record
from noughts.tictactoe.builtin import BUILTIN
from pipeline.tictactoe.shared import GAME, read_solution, writing_agent


def main() -> None:
    """Write out and grade the agents that need no training, so that entries can depend on them."""
    project = Project.find()
    solution = read_solution(project)
    for name, build in BUILTIN.items():
        record = Record(name, "agent", "builtin", GAME, {"algorithm": name})
        with writing_agent(project, record, solution) as agent:
            agent.finish(build(solution))
