"""Contest bots in the shell, which start in a millisecond."""

import json
import shlex

# These are wide enough that a busy machine fails no test.
PATIENT = ["--move-time", "60000"]
FIRST_OFFERED = """while read last; do
    read n; read first; while [ $((n -= 1)) -gt 0 ]; do read other; done
    BEFORE_EACH_ANSWER
    echo $first
done
"""


def script(before_each_answer=":"):
    """The code of a bot that plays the first move on offer."""
    return FIRST_OFFERED.replace("BEFORE_EACH_ANSWER", before_each_answer)


def bot(before_each_answer=":"):
    return f"codingame:sh -c {shlex.quote(script(before_each_answer))}"


def tags_in(file):
    """Each saved game's tags, with its moves among them."""
    lines = (line.split("#", 1) for line in file.read_text().splitlines())
    return [{"moves": moves.split(), **json.loads(tags)} for moves, tags in lines]
