"""A match that a user asked for: its games saved, and its result put in words and figures."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from noughts.agents.agent import Agent
from noughts.agents.terms import Terms
from noughts.evaluate.sampled.match import arrange, play_match
from noughts.evaluate.sampled.statistics import Sample, Sprt
from noughts.games.record import GameRecord
from noughts.support.files import writing

LISTED_FORFEITS = 20


def play_and_report(
    agents: Sequence[Agent],
    terms: Terms,
    seed: int,
    sprt: Sprt | None = None,
    workers: int | None = None,
    files: Sequence[Path] = (),
) -> dict[str, Any]:
    """The report. The games are saved to each of the files."""
    (a, b), plan = arrange(agents, terms, seed)
    plan = replace(plan.between(a, b), sprt=sprt, workers=workers)
    forfeits, played = list[dict[str, object]](), 0

    def keep(game: GameRecord) -> None:
        nonlocal played
        played += 1
        for sink in sinks:
            sink.write(game.line())
        if game.forfeit and len(forfeits) < LISTED_FORFEITS:
            loser = game.o if game.result == "x" else game.x
            facts = {"game": played, "player": loser, "reason": game.forfeit}
            forfeits.append({**facts, "stderr": game.stderr})

    tally = None
    with ExitStack() as stack:
        sinks = [stack.enter_context(writing(file)) for file in files]
        try:
            tally = play_match(a, b, plan, keep)
        except KeyboardInterrupt:
            if not played:
                raise
    if tally is None:
        # Raised only now, so that the games played so far are saved.
        raise KeyboardInterrupt

    report: dict[str, Any] = {"a": a.name, "b": b.name, "game": a.game, **tally.figures()}
    report |= {"pairs": tally.sample.pairs, "opening_plies": plan.opening_plies}
    report |= {"elo_is_biased": sprt is not None, "forfeits": forfeits}
    report["notes"] = plan.notes()
    for side, agent in (("a", a), ("b", b)):
        if plan.control and f"mean_ms_{side}" in report:
            mean, median, longest = (
                report[f"{of}_ms_{side}"] for of in ("mean", "median", "longest")
            )
            report["notes"].append(
                f"{agent.name} took {mean:.1f} ms a move of {plan.control.per_move * 1000:g}, "
                f"with a median of {median:.1f} and at most {longest:.1f}."
            )
    if sprt:
        verdict, ratio = sprt.verdict(tally.sample), sprt.log_likelihood_ratio(tally.sample)
        report["sprt"] = {"elo0": sprt.elo0, "elo1": sprt.elo1, "llr": ratio, "accepted": verdict}
        report["notes"].append(_sprt_note(sprt, verdict, tally.sample))
    return report


def _sprt_note(sprt: Sprt, verdict: str | None, sample: Sample) -> str:
    if verdict is None:
        repeating = sample.evidence < sum(sample.pairs) / 2
        cure = "most games repeat, so vary the openings" if repeating else "allow more games"
        finding = f"undecided between {sprt.elo0:+g} and {sprt.elo1:+g} Elo; {cure}"
    else:
        accepted, rejected = (sprt.elo1, sprt.elo0) if verdict == "elo1" else (sprt.elo0, sprt.elo1)
        finding = f"accepts {accepted:+g} Elo over {rejected:+g}"
    return f"SPRT {finding}. Stopping on the results makes the Elo above biased."
