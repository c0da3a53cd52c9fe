"""A match that a user asked for: its games saved, and its result put in words and figures."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from noughts.agents.agent import Agent
from noughts.agents.clock import TimeControl
from noughts.agents.terms import Terms
from noughts.evaluate.sampled.match import MatchPlan, arrange, forfeiter, play_match
from noughts.evaluate.sampled.statistics import Sample, Sprt, Tally
from noughts.games.record import GameRecord
from noughts.support.files import writing
from noughts.support.metrics import Metrics

LISTED_FORFEITS = 20

Forfeit = dict[str, object]


def play_and_report(
    agents: Sequence[Agent],
    terms: Terms,
    seed: int,
    sprt: Sprt | None = None,
    workers: int | None = None,
    files: Sequence[Path] = (),
) -> dict[str, Any]:
    """Play a match, save its games to each of the files, and return what `--json` prints."""
    (a, b), plan = arrange(agents, terms, seed)
    plan = replace(plan.between(a, b), sprt=sprt, workers=workers)
    tally, forfeits = _play_and_save(a, b, plan, files)
    figures = tally.figures()

    notes = plan.notes()
    if plan.control:
        notes += _timing_notes({"a": a.name, "b": b.name}, figures, plan.control)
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
    if sprt:
        report["sprt"] = {
            "elo0": sprt.elo0,
            "elo1": sprt.elo1,
            "llr": sprt.log_likelihood_ratio(tally.sample),
            "accepted": sprt.verdict(tally.sample),
        }
        notes.append(_sprt_note(sprt, tally.sample))
    return report


def _play_and_save(
    a: Agent, b: Agent, plan: MatchPlan, files: Sequence[Path]
) -> tuple[Tally, list[Forfeit]]:
    """Return the tally and the first few forfeits. Ctrl-C still saves the games so far."""
    forfeits: list[Forfeit] = []
    played = 0

    def keep(game: GameRecord) -> None:
        nonlocal played
        played += 1
        for output in outputs:
            output.write(game.line())
        if game.forfeit and len(forfeits) < LISTED_FORFEITS:
            forfeit: Forfeit = {
                "game": played,
                "player": forfeiter(game),
                "reason": game.forfeit,
                "stderr": game.stderr,
            }
            forfeits.append(forfeit)

    with ExitStack() as stack:
        outputs = [stack.enter_context(writing(file)) for file in files]
        try:
            return play_match(a, b, plan, keep), forfeits
        except KeyboardInterrupt:
            if played == 0:
                raise
    # An exception inside the `with` would have discarded the files, so it is raised only now.
    raise KeyboardInterrupt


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
    return f"SPRT {finding}. Stopping on the results makes the Elo above biased."
