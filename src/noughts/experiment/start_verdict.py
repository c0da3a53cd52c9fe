"""Puts a result's match against its start into words, for the terminal and the report."""

from typing import NamedTuple

from noughts.evaluate.against_start import ELO, lead_text, verdict
from noughts.experiment.results import Record
from noughts.experiment.summary import interval_of


class StartVerdict(NamedTuple):
    headline: str
    details: str


def start_verdict(record: Record) -> StartVerdict | None:
    """Say whether a result is better than its start. It is None for a result that has no start."""
    interval = interval_of(record.metrics, ELO)
    if interval is None:
        return None
    lead = lead_text(record.metrics[ELO], interval)
    games = f"{record.metrics['vs_start/games']:,.0f} games at equal simulations"
    seeds = record.params.get("seeds", 1)
    if seeds > 1:
        details = f"Its {seeds} seeds average {lead} against the start, each in {games}."
    else:
        details = f"It is rated {lead} against the start, in {games}."
    return StartVerdict(verdict(record.name, interval), details)
