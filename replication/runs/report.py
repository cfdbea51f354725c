"""report.html: the verdict, then the executed notebooks, in one file that needs no network and no script."""

import html
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import nbformat
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer


def _mathml(latex: str, options: dict[str, Any]) -> str:
    mathml = convert(latex, display="block" if options["display_mode"] else "inline")
    # TeX sets a thin space around an operator's name, and the converter leaves it out.
    return re.sub(r"<mi>(ln|cos|sin)</mi>(?!<mn>|<mrow>|<mo)", r'<mo lspace="0.15em" rspace="0.15em">\1</mo>', mathml)


_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").use(dollarmath_plugin, renderer=_mathml)


def write_report(folder: Path, verdict: str, table_html: str, parameters_yaml: str, passed: bool | None) -> None:
    chapters = [_chapter(path) for path in sorted((folder / "notebooks").glob("*.ipynb"))]
    template = (files(__package__) / "report.html.jinja").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        verdict=verdict,
        passed=passed,
        table=Markup(table_html),
        parameters=parameters_yaml,
        chapters=chapters,
        code_style=Markup(HtmlFormatter(style="friendly").get_style_defs(".highlight")),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _chapter(path: Path) -> dict[str, Any]:
    cells = nbformat.read(path, as_version=4).cells
    parts = []
    for cell in cells:
        if cell.cell_type == "markdown":
            parts.append(_MARKDOWN.render(cell.source))
        elif not {"parameters", "injected-parameters"} & set(cell.metadata.get("tags", ())):  # the top shows them
            parts += [highlight(cell.source, PythonLexer(), HtmlFormatter()), *map(_output, cell.outputs)]
    return {"id": path.stem, "title": cells[0].source.splitlines()[0].lstrip("# "), "body": Markup("".join(parts))}


def _output(output: Any) -> str:
    data = output.get("data", {})
    text = html.escape(output.get("text") or data.get("text/plain", ""))
    if "image/png" in data:
        return f'<img alt="{text}" src="data:image/png;base64,{data["image/png"]}">'
    if "text/html" in data:
        return f'<div class="table">{data["text/html"]}</div>'
    return f'<pre class="output">{text}</pre>'
