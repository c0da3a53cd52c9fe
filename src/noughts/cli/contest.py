"""The `bot`, `submission` and `bench` commands."""

import gc
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from noughts.cli.options import (
    Agent,
    Force,
    Json,
    MaybeGame,
    MoveTime,
    Seed,
    print_json,
    print_table,
)


def bot(
    agent: Agent,
    protocol: Annotated[
        Literal["codingame", "theaigames", "riddles"], typer.Option(help="The contest's protocol.")
    ],
    game: MaybeGame = None,
    move_time: MoveTime = None,
    seed: Seed = 1,
) -> None:
    """Be a contest bot on standard input and output, until the input ends."""
    # A contest times the start too, and nothing that is loaded is garbage to collect.
    gc.disable()
    from noughts.agents.names import Spec
    from noughts.agents.protocols.bot import Bot
    from noughts.agents.protocols.contests import RULES, require_playable
    from noughts.experiment.lookup import load
    from noughts.experiment.project import Project

    game = game or RULES[protocol].game
    require_playable(protocol, game)
    player = load(Spec.parse(agent), game, Project.nearest()).fresh(seed)
    player.warm_up()
    player.reserve_memory()
    gc.freeze()
    gc.enable()
    lines = (line.decode(errors="replace") for line in sys.stdin.buffer)
    seconds = move_time / 1000 if move_time else None
    for answer in Bot(player, seconds).answers(protocol, lines):
        print(answer, flush=True)


def submission(
    agent: Agent,
    out: Annotated[Path, typer.Option(help="The C++ file to write.")],
    game: Annotated[
        Literal["ultimate", "ultimate-count"] | None,
        typer.Option(help="By default the contest's rules, if the agent plays by them."),
    ] = None,
    move_time: Annotated[
        float, typer.Option(min=1, max=10_000, help="Milliseconds to think for a move.")
    ] = 88,
    force: Force = False,
) -> None:
    """Write a self-play agent as one C++ file that plays every league of CodinGame."""
    from noughts.agents.names import Spec
    from noughts.cli.recognising import SUBMISSION
    from noughts.contest.source import MAX_LENGTH, source_of
    from noughts.experiment.lookup import games_of, load
    from noughts.experiment.project import Project
    from noughts.support.files import write_text
    from noughts.support.overwriting import require_replaceable
    from noughts.support.progress import notice

    require_replaceable(out, SUBMISSION.is_ours, force=force)
    spec = Spec.parse(agent)
    project = Project.nearest()
    games = games_of(spec, project)
    rules = game or ("ultimate-count" if "ultimate-count" in games else games[0])
    source = SUBMISSION.signed(source_of(load(spec, rules, project), move_time))
    write_text(out, source)
    print(f"Wrote {out}: {len(source):,} of the {MAX_LENGTH:,} characters allowed.")
    if rules != "ultimate-count":
        notice(f"It plays {rules}, and the contest's rules are ultimate-count.")


def bench(
    rounds: Annotated[int, typer.Option(min=1, help="Timings to take the median of.")] = 9,
    learning: Annotated[
        bool, typer.Option("--learning", help="Time DQN and PPO instead. It takes minutes.")
    ] = False,
    grading: Annotated[
        bool, typer.Option("--grading", help="Time the marking of a class instead.")
    ] = False,
    json: Json = False,
) -> None:
    """Measure speed, beside OpenSpiel and PettingZoo where they are installed."""
    figures: dict[str, Any]
    if grading:
        from noughts.bench.grading import measure_grading

        figures = measure_grading()
        show = _print_grading
    elif learning:
        from noughts.bench.learning import measure_learning

        figures = measure_learning()
        show = _print_learning
    else:
        from noughts.bench.everything import measure_all

        figures = measure_all(rounds)
        show = _print_speeds
    if json:
        print_json(figures)
    else:
        show(figures)


def _print_grading(figures: dict[str, Any]) -> None:
    rows = ([name, *(f"{figure:.2f}" for figure in row.values())] for name, row in figures.items())
    print_table(["two-line agents", "core-seconds", "for each", "peak MB"], rows)


def _print_learning(figures: dict[str, Any]) -> None:
    rows = []
    for name, row in figures.items():
        cells = [f"{figure:.1f}" if figure else "-" for figure in row.values()]
        rows.append([name, *cells])
    print_table(["to 95% optimal moves", "Noughts", "peer", "ratio"], rows)
    print("\nThe peers are OpenSpiel's DQN and sb3-contrib's MaskablePPO.")


def _print_speeds(figures: dict[str, Any]) -> None:
    games = figures.pop("games")
    memory = figures.pop("champion_megabytes")
    rows = []
    for name, row in figures.items():
        comparison = ["-", "-"]
        if row["peer"]:
            comparison = [f"{row['peer']:,.0f}", f"{row['ratio']:,.1f}"]
        rows.append([name, f"{row['ours']:,.0f}", *comparison])
    print_table(["a second, on one thread", "Noughts", "peer", "ratio"], rows)
    print(
        "\nThe peer is OpenSpiel, for tictactoe_steps PettingZoo, and in the last row champion_v1."
    )
    print(
        f"At 90 ms a move, champion peaks at {memory['ours']:.0f} MB, and champion_v1 at "
        f"{memory['peer']:.0f}."
    )
    print(f"Two threads play {games['ratio']:.2f} times the games of one.")
