"""A match that a user asked for: its games saved, and its result put in words and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from noughts.agents.agent import Agent
from noughts.agents.builds import Build
from noughts.agents.clock import TimeControl
from noughts.agents.terms import Terms
from noughts.evaluate.sampled.faults import Faults, late_note
from noughts.evaluate.sampled.league import League, clock_notes
from noughts.evaluate.sampled.match import arrange, play_match
from noughts.evaluate.sampled.referee import forfeiter
from noughts.evaluate.sampled.saving import saving
from noughts.evaluate.sampled.statistics import Sample, Sprt, Tally
from noughts.games.record import GameRecord
from noughts.support.metrics import Metrics

LISTED_FORFEITS = 20


def play_and_report(
    agents: Sequence[Agent],
    terms: Terms,
    seed: int,
    sprt: Sprt | None = None,
    workers: int | None = None,
    files: Sequence[Path] = (),
    *,
    league: League | None = None,
    builds: Mapping[str, Build] | None = None,
    logs: Path | None = None,
) -> dict[str, Any]:
    """Play a match, save its games to each of the files, and return what `--json` prints.

    Given the `league` that the file holds, the two players' games there are counted, and only the
    rest are played and added. `builds` says what plays under each name. `logs` is a folder for the
    programs' standard error.
    """
    (a, b), plan = arrange(agents, terms, seed)
    plan = replace(plan.between(a, b), sprt=sprt, workers=workers, logs=logs)
    faults = Faults()
    forfeits: list[dict[str, object]] = []
    adding = league is not None
    league = league or League()
    earlier_games = len(league.games_between(a.name, b.name))
    clocks = league.clocks_between(a.name, b.name)

    with saving(files, builds, adding=adding) as saver:

        def keep(game: GameRecord) -> None:
            saver.in_order(game)
            faults.announce(game)
            if game.clock not in clocks:
                clocks.append(game.clock)
            if game.forfeit and len(forfeits) < LISTED_FORFEITS:
                forfeits.append(_forfeit(earlier_games + saver.counted, game))

        tally = play_match(a, b, plan, keep, saver.at_once, league.pairs(a.name, b.name))
    if tally.is_void:
        raise faults.nothing_to_score()
    figures = tally.figures()

    notes = plan.notes() + clock_notes(clocks)
    if plan.control:
        notes += _timing_notes({"a": a.name, "b": b.name}, figures, plan.control)
        notes += _late_notes({"a": a.name, "b": b.name}, tally)
    report: dict[str, Any] = {
        "a": a.name,
        "b": b.name,
        "game": a.game,
        **figures,
        "pairs": tally.sample.pairs,
        "opening_plies": plan.opening_plies,
        "elo_is_biased": sprt is not None,
        "forfeits": forfeits,
        "notes": notes,
    }
    if adding:
        report["played"] = saver.saved
    if sprt:
        report["sprt"] = {
            "elo0": sprt.elo0,
            "elo1": sprt.elo1,
            "alpha": sprt.alpha,
            "beta": sprt.beta,
            "bounds": list(sprt.bounds),
            "llr": sprt.log_likelihood_ratio(tally.sample),
            "accepted": sprt.verdict(tally.sample),
        }
        notes.append(_sprt_note(sprt, tally.sample))
    return report


def _forfeit(number: int, game: GameRecord) -> dict[str, object]:
    return {
        "game": number,
        "player": forfeiter(game),
        "reason": game.forfeit,
        "stderr": game.stderr,
    }


def _late_notes(names: dict[str, str], tally: Tally) -> list[str]:
    """Say who overran the clock, and what the score would have been in a contest."""
    notes = [
        late_note(name, tally.late_moves[side], tally.late_games[side], tally.games)
        for side, name in names.items()
        if tally.late_moves[side]
    ]
    if notes:
        score = tally.figures()["contest_score"]
        notes.append(f"With those forfeits, {names['a']} would have scored {score:.1%}.")
    return notes


def _timing_notes(names: dict[str, str], figures: Metrics, control: TimeControl) -> list[str]:
    """Say how long each side took over its moves, if any of them was timed."""
    notes = []
    for side, name in names.items():
        if f"mean_ms_{side}" not in figures:
            continue
        mean = figures[f"mean_ms_{side}"]
        median = figures[f"median_ms_{side}"]
        longest = figures[f"longest_ms_{side}"]
        notes.append(
            f"{name} took {mean:.1f} ms a move of {control.per_move * 1000:g}, "
            f"with a median of {median:.1f} and at most {longest:.1f}."
        )
        # A program's first answer is in none of those figures, though it can be late.
        if figures[f"late_moves_{side}"] and longest <= control.per_move * 1000:
            notes.append(f"{name} was late only with its first answer, which includes its start.")
    return notes


def _sprt_note(sprt: Sprt, sample: Sample) -> str:
    verdict = sprt.verdict(sample)
    if verdict == "elo1":
        finding = f"accepts {sprt.elo1:+g} Elo over {sprt.elo0:+g}"
    elif verdict == "elo0":
        finding = f"accepts {sprt.elo0:+g} Elo over {sprt.elo1:+g}"
    else:
        most_repeat = sample.evidence < sum(sample.pairs) / 2
        cure = "most games repeat, so vary the openings" if most_repeat else "allow more games"
        finding = f"undecided between {sprt.elo0:+g} and {sprt.elo1:+g} Elo; {cure}"
    return (
        f"SPRT {finding} (alpha {sprt.alpha:g}, beta {sprt.beta:g}). "
        "Stopping on the results makes the Elo above biased."
    )
