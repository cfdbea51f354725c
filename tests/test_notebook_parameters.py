"""The parameters cell, edited and rerun out of order in a live kernel, as in JupyterLab."""

from pathlib import Path

import jupytext
import nbformat
import pytest
from nbclient import NotebookClient

from replication.runs.kernels import PrivateKernel

CELLS = jupytext.read(Path(__file__).parent.parent / "notebooks" / "05_mise_study.py").cells
IMPORTS, PARAMETERS, SETUP, *REST = (cell.source for cell in CELLS if cell.cell_type == "code")
STUDY = next(source for source in REST if "study = run_study(" in source)


@pytest.fixture(scope="module")
def run_cell():
    """Runs code, and gives what it printed or the traceback that it showed."""
    client = NotebookClient(nbformat.v4.new_notebook(), kernel_manager_class=PrivateKernel, allow_errors=True)

    def run(code):
        client.nb.cells = [cell := nbformat.v4.new_code_cell(code)]
        client.execute_cell(cell, 0)
        return "".join(output.get("text", "\n".join(output.get("traceback", ()))) for output in cell.outputs)

    with client.setup_kernel():
        assert run(IMPORTS) == ""
        yield run


def edited(line):
    assert "replications=1000" in PARAMETERS
    return PARAMETERS.replace("replications=1000", line)


def test_a_misspelt_name_is_refused_every_time_and_forgotten_once_mended(run_cell):
    for _ in range(2):
        assert "Did you mean 'replications'?" in run_cell(edited("replication=50"))
        assert run_cell(edited("replications=50")) == ""
        assert "50 replications" in run_cell(SETUP)


def test_the_study_cell_sees_the_latest_parameters(run_cell):
    for source in (PARAMETERS, SETUP, edited("replications=7"), STUDY):
        run_cell(source)
    assert run_cell("print(study.design.replications)") == "7\n"


@pytest.mark.parametrize(("old", "new"), [("replications=1000", "replications=-1"), ("out=None", "out=3")])
def test_a_bad_value_gets_one_line(run_cell, old, new):
    (line,) = run_cell(PARAMETERS.replace(old, new)).splitlines()
    assert line.startswith(f"ParameterError: {new.partition('=')[0]} must be")


def test_values_from_papermill_change_only_what_they_name(run_cell):
    for source in (edited("replications=7"), '# Parameters\nseed = "1e3"\nPAPERMILL_INPUT_PATH = "in.ipynb"\n', SETUP):
        run_cell(source)
    assert run_cell("print(p.replications, p.seed)") == "7 1000\n"
