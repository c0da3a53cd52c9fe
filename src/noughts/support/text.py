"""Text for terminals, plots and spreadsheets, in which what users wrote stays text."""

from collections.abc import Iterable, Sequence

LONGEST_LABEL = 32
MOST_EXTRA_DECIMALS = 10


def for_a_spreadsheet(text: str) -> str:
    """Puts an apostrophe before what would otherwise run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def for_a_terminal(text: str) -> str:
    """Spells control characters out, so that they can't move the cursor."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def lines_for_a_terminal(text: str) -> str:
    """Spells control characters out, but for the line breaks of a message."""
    return "\n".join(map(for_a_terminal, text.split("\n")))


def for_a_plot(text: str) -> str:
    """Shortens a label in the middle, and escapes `$`, which matplotlib takes for mathematics."""
    if len(text) > LONGEST_LABEL:
        half = LONGEST_LABEL // 2
        text = f"{text[:half]}…{text[-(half - 1) :]}"
    return text.replace("$", r"\$")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Lays out plain aligned columns, which survive pipes and narrow terminals."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def share(value: float) -> str:
    """Writes a share as a percentage, which is 0% or 100% only if it is exactly so."""
    if 0 < value < 0.0005:
        return "<0.1%"
    # A sum of probabilities may fall short of 1 by rounding alone.
    if 0.9995 <= value < 1 - 1e-12:
        return ">99.9%"
    return f"{value:.1%}"


def interval_ends(low: float, high: float, form: str = ".1%") -> tuple[str, str]:
    """Writes the ends of an interval in that format, with more decimals if they look equal."""
    flags, _, rest = form.partition(".")
    decimals, kind = int(rest[:-1]), rest[-1]
    for more in range(MOST_EXTRA_DECIMALS + 1):
        longer = f"{flags}.{decimals + more}{kind}"
        ends = format(low, longer), format(high, longer)
        if ends[0] != ends[1] or low == high:
            break
    return ends


def interval_text(low: float, high: float, form: str = ".1%") -> str:
    """Writes an interval, as in `48.2% to 55.0%`."""
    return " to ".join(interval_ends(low, high, form))
