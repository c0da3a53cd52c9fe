"""A match that a user asked for: its games saved, and its result put in words and figures."""

import io
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from noughts.arena.entrants import Field
from noughts.arena.match import play_match
from noughts.arena.statistics import Sample, Sprt
from noughts.core.files import write_text, writing
from noughts.core.project import Project
from noughts.core.results import Record, publishing
from noughts.formats.games import GAMES_FILE, GameRecord

LISTED_FORFEITS = 20


def play_and_report(
    field: Field, sprt: Sprt | None, workers: int | None, out: Path | None, remember: bool
) -> tuple[dict[str, Any], str]:
    """The report, and if `remember` is set, the games as text."""
    a, b = field.entrants
    plan = replace(field.plan_for(a, b), sprt=sprt, workers=workers)
    memory, forfeits, played = io.StringIO(), list[dict[str, object]](), 0
    sinks: list[TextIO] = [memory] if remember else []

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
    with ExitStack() as files:
        sinks += [files.enter_context(writing(out))] if out else []
        try:
            tally = play_match(a, b, plan, keep)
        except KeyboardInterrupt:
            if not played:
                raise
    if tally is None:
        # Raised only now, so that the games played so far are saved.
        raise KeyboardInterrupt

    report: dict[str, Any] = {"a": a.name, "b": b.name, "game": plan.start.game, **tally.figures()}
    report |= {"pairs": tally.sample.pairs, "opening_plies": plan.opening_plies}
    report |= {"elo_is_biased": sprt is not None, "forfeits": forfeits}
    report["notes"] = field.notes()
    for side, entrant in (("a", a), ("b", b)):
        if plan.control and f"mean_ms_{side}" in report:
            report["notes"].append(
                f"{entrant.name} took {report[f'mean_ms_{side}']:.1f} ms a move of "
                f"{plan.control.per_move * 1000:g}, and at most {report[f'longest_ms_{side}']:.1f}."
            )
    if sprt:
        verdict, ratio = sprt.verdict(tally.sample), sprt.log_likelihood_ratio(tally.sample)
        report["sprt"] = {"elo0": sprt.elo0, "elo1": sprt.elo1, "llr": ratio, "accepted": verdict}
        report["notes"].append(_sprt_note(sprt, verdict, tally.sample))
    return report, memory.getvalue()


def _sprt_note(sprt: Sprt, verdict: str | None, sample: Sample) -> str:
    if verdict is None:
        repeating = sample.evidence < sum(sample.pairs) / 2
        cure = "most games repeat, so vary the openings" if repeating else "allow more games"
        finding = f"undecided between {sprt.elo0:+g} and {sprt.elo1:+g} Elo; {cure}"
    else:
        accepted, rejected = (sprt.elo1, sprt.elo0) if verdict == "elo1" else (sprt.elo0, sprt.elo1)
        finding = f"accepts {accepted:+g} Elo over {rejected:+g}"
    return f"SPRT {finding}. Stopping on the results makes the Elo above biased."


def keep_for_tracking(
    project: Project, report: dict[str, Any], params: dict[str, Any], games: str
) -> None:
    """Leaves the match where the next sync finds it, even if this one can't reach MLflow."""
    facts = {key: report.get(key) for key in ("a", "b", "opening_plies", "elo_is_biased", "sprt")}
    name = f"{report['a']} vs {report['b']}"
    record = Record(name, "match", "match", report["game"], params | facts)
    record.metrics = {f"match/{k}": v for k, v in report.items() if type(v) in (int, float)}
    with publishing(project, project.scratch("matches", str(time.time_ns())), record) as folder:
        write_text(folder / GAMES_FILE, games)
