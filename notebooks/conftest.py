"""After nbval has run a notebook, it runs the code of the worked solutions in the same kernel."""

from collections import defaultdict

import nbformat
import pytest
from markdown_it import MarkdownIt
from nbval.plugin import IPyNbCell, IPyNbFile


def solutions(notebook):
    """The fenced Python in those markdown cells that fold something away."""
    folding = [
        cell.source
        for cell in notebook.cells
        if cell.cell_type == "markdown" and "<details>" in cell.source
    ]
    return [
        token.content
        for text in folding
        for token in MarkdownIt().parse(text)
        if token.info == "python"
    ]


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if isinstance(collector, IPyNbFile) and report.passed:
        for number, code in enumerate(solutions(collector.nb), 1):
            report.result.append(
                IPyNbCell.from_parent(
                    collector,
                    name=f"Solution {number}",
                    cell_num=len(report.result),
                    cell=nbformat.v4.new_code_cell(code),
                    options=defaultdict(
                        bool, check=False
                    ),  # it must run and its assertions hold; nothing is saved
                )
            )
    return report
