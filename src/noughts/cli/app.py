"""The list of commands."""

from noughts.cli import (
    agents,
    clean,
    contest,
    data,
    grade,
    match,
    play,
    positions,
    projects,
    review,
    tournament,
    tracking,
    tune,
)
from noughts.support.command import new_app, run

app = new_app()
app.info.help = "Teach computers tic-tac-toe and Ultimate Tic-Tac-Toe, and measure how they do."

for command in (
    projects.init,
    projects.upgrade,
    clean.clean,
    agents.agents,
    grade.grade,
    grade.assignment,
    agents.export,
    positions.analyse,
    positions.perft,
    match.match,
    tournament.tournament,
    review.review,
    tune.tune,
    tracking.compare,
    tracking.plot,
    data.inspect,
    play.play,
    play.serve,
    contest.bot,
    contest.submission,
    contest.bench,
    tracking.track,
    tracking.ui,
):
    app.command()(command)


def main() -> None:
    run(app, "noughts")
