"""Reads a data file, or a folder of them, and refuses what does not fit the rules."""

from pathlib import Path

from noughts.datasets.readers import ultimate_boards
from noughts.datasets.readers.advice import better_reading
from noughts.datasets.readers.checks import check_options, check_table
from noughts.datasets.readers.contents import Contents, combine
from noughts.datasets.readers.findings import WHOLE_FILE, Findings, refuse_problems
from noughts.datasets.readers.head import open_table
from noughts.datasets.readers.options import MisreadError, ReadOptions, spelled
from noughts.datasets.readers.text import open_text, visible_files
from noughts.support.errors import NoughtsError
from noughts.support.progress import progress

_DECLARE = "Mend it, or describe it with --marks, --board-column, --move-column or --notation."


def read_data(path: Path, options: ReadOptions) -> tuple[Contents, list[Findings]]:
    """Gives the sound rows, and what was found in each file. Callers must report the findings."""
    if path.is_dir():
        contents, found = _read_folder(path, options)
    else:
        contents, findings = _read_file(path, options)
        found = [findings]
    if not options.skip_bad:
        is_mostly_bad = sum(findings.problem_count for findings in found) > contents.rows
        skip = f"Mend them, or leave them out with {spelled('skip_bad', True)}."
        refuse_problems(found, "Most of it can't be read." if is_mostly_bad else skip)
    return contents, found


def _read_folder(folder: Path, options: ReadOptions) -> tuple[Contents, list[Findings]]:
    parts: list[Contents] = []
    found: list[Findings] = []
    for file in progress(visible_files(folder), "Reading"):
        try:
            contents, findings = _read_file(file, options)
        except NoughtsError as error:
            findings = Findings("")
            message = " ".join(str(error).splitlines())
            findings.problem(WHOLE_FILE, message.removeprefix(str(file)).strip(" ,.:"))
        else:
            parts.append(contents)
            if (contents.format, contents.game) != (parts[0].format, parts[0].game):
                raise NoughtsError(
                    f"{file} is `{contents.format}` of {contents.game}, but those before it are "
                    f"`{parts[0].format}` of {parts[0].game}. Give each a folder of its own."
                )
        findings.file = file.relative_to(folder.parent).as_posix()
        found.append(findings)
    if not parts:
        refuse_problems(found, "No file in the folder can be read.")
    return combine(parts), found


def _read_file(path: Path, options: ReadOptions) -> tuple[Contents, Findings]:
    findings = Findings(path.name)
    with open_text(path) as file:
        start = file.read(1000).lstrip()
    is_json = start.startswith(("{", "[{", "[[[")) or '"matchData"' in start
    if options.format == "replay" or (is_json and options.format is None):
        check_options("replay", options)
        return ultimate_boards.replay(path, options.game, findings), findings

    table = open_table(path)
    findings.note(table.titles, "skipped as a title")
    try:
        contents = check_table(table, options, findings)
    except MisreadError as error:
        advice = better_reading(table, options)
        raise (NoughtsError(f"{error.seen}\n{advice}") if advice else error) from None
    bad, total = findings.problem_count, findings.problem_count + contents.rows
    if not total:
        raise NoughtsError(f"{path} has no rows.")

    # If other options read the bad rows too, then the rows that passed are misread as well.
    is_mostly_bad = bad > contents.rows
    advice = better_reading(table, options) if bad > 2 or is_mostly_bad else None
    if advice or (is_mostly_bad and not (options.skip_bad and contents.rows)):
        first = findings.describe(findings.problems, most=3)[0]
        reading = "; ".join([f"`{contents.format}`", *findings.reading])
        cure = advice or (_DECLARE if findings.reading and bad > 2 else "Mend the file.")
        count = f"{bad:,} of {total:,} rows are bad, read as {reading}."
        raise NoughtsError(f"{first}\n{count}\n{cure}")
    return contents, findings
