"""The `tune` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from noughts.cli.match import print_report
from noughts.cli.options import (
    Adapter,
    Force,
    Json,
    Margin,
    MoveTime,
    Openings,
    Seed,
    StartUp,
    TimeBank,
    Timeout,
    Trust,
    Workers,
    print_json,
)
from noughts.games.registry import GameName
from noughts.support.progress import notice
from noughts.support.text import for_a_terminal

if TYPE_CHECKING:
    from noughts.agents.agent import Agent

LEAST_CONFIRMING_GAMES = 20
_VERDICTS = {
    "better": "The tuned values beat the start.",
    "worse": "The tuned values lost to the start, so keep the start.",
    "late": "The tuned values overrun the clock, which a contest forfeits, so keep the start.",
    "unclear": "The match does not show that the tuned values beat the start. More games may tell.",
    "unchanged": "The tuning ended where it began, so the match was of the start against itself.",
}


def tune(
    context: typer.Context,
    bot: Annotated[
        str,
        typer.Argument(
            metavar="BOT",
            help="A program or an agent, with {NAME} for each number: 'codingame:./bot {c}'.",
            show_default=False,
        ),
    ],
    ranges: Annotated[
        list[str],
        typer.Option(
            "--range",
            metavar="NAME=LOW:HIGH",
            help="One for each number: c=0.1:2, or depth=1:8 for whole numbers.",
            show_default=False,
        ),
    ],
    start: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="The value to beat. By default, the middle."),
    ] = None,
    game: Annotated[GameName | None, typer.Option(help="By default, the bot's own.")] = None,
    games: Annotated[int, typer.Option(min=1, help="How many games to tune on.")] = 1000,
    confirm_games: Annotated[
        int | None,
        typer.Option(min=1, help="For the match against the start: a quarter as many, or 20."),
    ] = None,
    openings: Openings = "random",
    move_time: MoveTime = None,
    time_bank: TimeBank = None,
    start_up: StartUp = 5000,
    margin: Margin = 100,
    seed: Seed = 1,
    adapter: Adapter = None,
    timeout: Timeout = None,
    trust: Trust = False,
    workers: Workers = None,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Save the confirming match's games here.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Tune the numbers in a bot's command line by games, and confirm them in a fresh match."""
    from noughts.agents.names import Spec
    from noughts.agents.terms import Terms
    from noughts.cli.players import Player, builds_of
    from noughts.cli.recognising import require_replaceable_games
    from noughts.contest import tuning
    from noughts.contest.template import Range, Template, describe
    from noughts.evaluate.sampled.match_report import play_and_report
    from noughts.evaluate.sampled.saving import claimed
    from noughts.experiment.lookup import load, require_game, shared_game
    from noughts.experiment.project import Project
    from noughts.parallel.processes import adopt_orphans
    from noughts.support.seeds import derive
    from noughts.support.settings import validate

    template = Template(bot, [Range.parse(text) for text in ranges])
    start_values = template.start(start or [])
    given = {
        "games": games,
        "openings": openings,
        "move_time": move_time,
        "time_bank": time_bank,
        "start_up": start_up,
        "margin": margin,
    }
    terms = validate(given, "tune", Terms)
    confirm_games = confirm_games or max(games // 4, LEAST_CONFIRMING_GAMES)
    confirming_terms = validate(given | {"games": confirm_games}, "tune.confirm", Terms)
    if out:
        require_replaceable_games(out, force=force)
    context.with_resource(claimed(out))
    for one in template.ranges:
        notice(one.reading())

    project = Project.nearest()
    first = Player(bot, Spec.parse(template.filled(start_values)))
    played_game = game or shared_game([first.spec], project)
    require_game(first.spec, played_game, project)
    build = first.build(project)

    def agent(text: str) -> "Agent":
        build.require_unchanged()
        return load(Spec.parse(text, adapter=adapter, timeout=timeout), played_game, project)

    adopt_orphans()
    tuned = tuning.tune(template, start_values, agent, terms, seed, workers)
    notice(f"Tuned to {describe(tuned.values)}. Now it plays the start.")
    # The games that chose the values would flatter them, so the match has a seed of its own.
    sides = [agent(template.filled(values)) for values in (tuned.values, start_values)]
    files = [out] if out else []
    builds = builds_of([Player(side.name, Spec.parse(side.name)) for side in sides], project)
    report = play_and_report(
        sides, confirming_terms, derive(seed, "confirm"), None, workers, files, builds=builds
    )

    verdict = "unchanged" if tuned.values == start_values else tuning.verdict(report)
    best = start_values if verdict in ("worse", "late") else tuned.values
    result = {
        "best": best,
        "command": template.filled(best),
        "tuned": tuned.values,
        "start": start_values,
        "verdict": verdict,
        "games": tuned.games,
        "match": report,
        "notes": tuned.notes,
    }
    if json:
        print_json(result)
        return
    print(f"Start: {describe(start_values)}")
    print(f"Tuned: {describe(tuned.values)}, by {tuned.games:,} games")
    for note in tuned.notes:
        print(for_a_terminal(note))
    print()
    print_report(report)
    print(f"\n{_VERDICTS[verdict]}")
    print(for_a_terminal(f"Best: {template.filled(best)}"))
