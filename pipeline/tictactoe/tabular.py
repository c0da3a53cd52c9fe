from noughts.core.files import write_text
from noughts.core.parallel import default_workers
from noughts.core.project import ITSELF, Project
from noughts.core.results import Record
from noughts.formats import classic
from noughts.tictactoe.learners.value_iteration import iterate
from noughts.tictactoe.policy import Policy
from noughts.tictactoe.settings import ModelFree, ValueIteration
from pipeline.tictactoe.shared import GAME, AgentWriter, read_solution, train_agents


def main(name: str) -> None:
    """Train and grade one entry of `tabular`."""
    project = Project.find()
    entry = project.entry("tabular", name, ModelFree, ValueIteration)
    record = Record.of(project, "tabular", name, entry, kind="agent", game=GAME)
    solution = read_solution(project)
    opponent = None
    if entry.opponent != ITSELF:
        record.uses("opponent", project.root / entry.opponent)
        opponent = Policy.load(project.root / entry.opponent).probabilities

    def train(settings: ModelFree | ValueIteration, seed: int, agent: AgentWriter) -> None:
        if isinstance(settings, ValueIteration):
            for index, (snapshot, v) in enumerate(iterate(solution, opponent, settings)):
                agent.add_snapshot(snapshot)
                values = classic.values(solution.tree, snapshot.policy.probabilities, v)
                write_text(agent.folder / f"SynchVI{index}.csv", values)
        else:
            from noughts.tictactoe.learners.model_free import learn

            for snapshot in learn(solution.tree, opponent, settings, seed):
                agent.add_snapshot(snapshot)
        agent.finish(snapshot.policy)

    train_agents(project, record, entry, solution, train, threads=default_workers())
