"""Text for terminals, plots and spreadsheets, in which what users wrote stays text."""

from collections.abc import Iterable, Sequence

LONGEST_LABEL = 32


def for_a_spreadsheet(text: str) -> str:
    """With an apostrophe before what would otherwise run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def for_a_terminal(text: str) -> str:
    """With control characters spelled out, so that they can't move the cursor."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def lines_for_a_terminal(text: str) -> str:
    """The same, for a message of several lines."""
    return "\n".join(map(for_a_terminal, text.split("\n")))


def for_a_plot(text: str) -> str:
    """Shortened in the middle, and with no `$` that matplotlib would read as mathematics."""
    if len(text) > LONGEST_LABEL:
        text = f"{text[: LONGEST_LABEL // 2]}…{text[1 - LONGEST_LABEL // 2 :]}"
    return text.replace("$", r"\$")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Plain aligned columns, which survive pipes and narrow terminals."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def share(value: float) -> str:
    """Never rounds a flaw away."""
    if 0 < value < 0.0005 or 0.9995 <= value < 1 - 1e-12:
        return "<0.1%" if value < 0.5 else ">99.9%"
    return f"{value:.1%}"
