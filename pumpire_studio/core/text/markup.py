"""Keeping people's text as text, in formats that would otherwise act on it."""

import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING

from pumpire_studio.core.text.figures import counted_noun

if TYPE_CHECKING:
    import jinja2

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff\ufffe\uffff]")
_MARKDOWN_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*"},  # these would be read as options of the \\ before them
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "δ": r"$\delta$",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
    "–": "--",
}


def template(name: str) -> jinja2.Template:
    """One of resources/templates. In HTML, every value is escaped."""
    import jinja2  # slow to import, and most scoring needs no template

    folder = files("pumpire_studio.resources") / "templates"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda wanted: (folder / wanted).read_text("utf-8")),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"markdown": markdown_text, "paragraphs": markdown_paragraphs, "counted": counted_noun}
    return environment.get_template(name)


def printable(text: str) -> str:
    """On one line, and without the control characters that a terminal would obey."""
    return _CONTROLS.sub(" ", text)


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|~$#<>&]", lambda mark: _MARKDOWN_ENTITIES.get(mark[0], f"\\{mark[0]}"), printable(text))


def markdown_paragraphs(text: str) -> str:
    """Blank lines part them. None can start a list or a rule."""
    paragraphs = (markdown_text(" ".join(paragraph.split())) for paragraph in re.split(r"\n\s*\n", text))
    return "\n\n".join(re.sub(r"^(\d*)([-+.)])(?=[- ]|$)", r"\1\\\2", paragraph) for paragraph in paragraphs)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    """The cells must be Markdown already."""
    rule = ["---" if column < text_columns else "---:" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def latex_text(text: str) -> str:
    pieces = re.split("(?<=-)(?=-)", printable(text))  # TeX would join two hyphens into a dash
    return "{}".join(piece.translate(str.maketrans(_LATEX)) for piece in pieces)


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a name as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
