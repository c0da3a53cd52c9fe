import shutil

from noughts.core.parallel import default_workers
from noughts.core.project import Project
from noughts.core.results import Record
from noughts.formats.own_agents import run_own_agent
from noughts.tictactoe.settings import OwnAgent
from pipeline.tictactoe.shared import GAME, AgentWriter, read_solution, train_agents


def main(name: str) -> None:
    """Run and grade one entry of `custom`."""
    project = Project.find()
    entry = project.entry("custom", name, OwnAgent)
    record = Record.of(project, "custom", name, entry, kind="agent", game=GAME)
    source = project.root / entry.source

    def train(settings: OwnAgent, seed: int, agent: AgentWriter) -> None:
        for snapshot in run_own_agent(source, settings, seed):
            agent.add_snapshot(snapshot)
        agent.finish(snapshot.policy)
        shutil.copyfile(source, agent.folder / f"source{source.suffix}")

    train_agents(project, record, entry, read_solution(project), train, threads=default_workers())
