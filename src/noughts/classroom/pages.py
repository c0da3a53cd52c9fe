"""The pages that are handed back. Each is one file, and needs no network."""

import functools
import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from noughts.agents.table import CHANCE
from noughts.classroom.assignment import SAMPLED_METRICS, Assignment
from noughts.classroom.feedback import RESULTS, feedback_on
from noughts.classroom.marking import Mark
from noughts.support.overwriting import SignedFormat
from noughts.support.text import share


def _is_an_unsigned_page(page: str) -> bool:
    """Every release's pages have had this line of style."""
    return (
        page.lstrip().startswith("<!doctype html>")
        and "\n.board .right { background: #d9f0df; color: #146c36; }\n" in page
        and page.rstrip().endswith("</body>\n</html>")
    )


PAGES = SignedFormat("<!-- {} -->", _is_an_unsigned_page)


def student_page(mark: Mark, assignment: Assignment) -> str:
    return render_page(
        "student.html",
        row=mark.row,
        file=mark.file,
        table=mark.table,
        feedback=feedback_on(mark, assignment),
        assignment=assignment,
        chance=CHANCE,
        results=RESULTS,
        measures=SAMPLED_METRICS,
    )


def render_page(template: str, **values: Any) -> str:
    """Signs the page, so that a later run can tell whether the teacher has written in it."""
    return PAGES.signed(render(template, **values))


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["share"] = share
    templates.filters["number"] = "{:g}".format
    templates.filters["with_code"] = _with_code
    return templates


def _with_code(text: str) -> Markup:
    """Escapes a message, and sets the names that it has between backticks as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)))
