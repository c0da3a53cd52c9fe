"""The `bot`, `submission` and `bench` commands."""

import gc
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from noughts.cli.options import Agent, Json, MaybeGame, MoveTime, Seed, print_json, print_table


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
    # A contest times the start too, and these two save a third of it: nothing loaded is garbage,
    # and numba imports scipy's linear algebra only to see whether it is there.
    gc.disable()
    sys.modules.setdefault("scipy.linalg", None)  # type: ignore[arg-type]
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
    for answer in Bot(player, move_time and move_time / 1000).answers(protocol, lines):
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
) -> None:
    """Write a self-play agent as one C++ file for CodinGame."""
    from noughts.agents.names import Spec
    from noughts.contest.source import MAX_LENGTH, source_of
    from noughts.experiment.lookup import games_of, load
    from noughts.experiment.project import Project
    from noughts.support.files import write_text
    from noughts.support.progress import notice

    spec, project = Spec.parse(agent), Project.nearest()
    games = games_of(spec, project)
    rules = game or ("ultimate-count" if "ultimate-count" in games else games[0])
    write_text(out, source := source_of(load(spec, rules, project), move_time))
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
    if grading:
        _bench_grading(json)
        return
    if learning:
        from noughts.bench.learning import measure_learning
    else:
        from noughts.bench.everything import measure_all
    figures = measure_learning() if learning else measure_all(rounds)
    if json:
        print_json(figures)
        return
    if learning:
        rows = (
            [name, *(f"{x:.1f}" if x else "-" for x in row.values())]
            for name, row in figures.items()
        )
        print_table(["to 95% optimal moves", "Noughts", "peer", "ratio"], rows)
        print("\nThe peers are OpenSpiel's DQN and sb3-contrib's MaskablePPO.")
        return
    games, memory = figures.pop("games"), figures.pop("champion_megabytes")
    print_table(
        ["a second, on one thread", "Noughts", "peer", "ratio"],
        (
            [name, f"{row['ours']:,.0f}"]
            + ([f"{row['peer']:,.0f}", f"{row['ratio']:,.1f}"] if row["peer"] else ["-", "-"])
            for name, row in figures.items()
        ),
    )
    print(
        "\nThe peer is OpenSpiel, for tictactoe_steps PettingZoo, and in the last row champion_v1."
    )
    ours, first = memory["ours"], memory["peer"]
    print(f"At 90 ms a move, champion peaks at {ours:.0f} MB, and champion_v1 at {first:.0f}.")
    print(f"Two threads play {games['ratio']:.2f} times the games of one.")


def _bench_grading(json: bool) -> None:
    from noughts.bench.grading import measure_grading

    figures = measure_grading()
    if json:
        print_json(figures)
        return
    rows = ([name, *(f"{figure:.2f}" for figure in row.values())] for name, row in figures.items())
    print_table(["two-line agents", "core-seconds", "for each", "peak MB"], rows)
