"""What nbval does not check about the committed notebooks."""

import subprocess
import sys
from pathlib import Path

import jupytext
import nbformat
import pytest

import replication.notebook
from replication.runs.contents import notebooks

ROOT = Path(__file__).parent.parent
SOURCES = notebooks(suffix=".py")
every_notebook = pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)


@every_notebook
def test_the_pair_is_in_sync(source):
    """To the character, or JupyterLab will not open it."""
    layout = {"extension": ".py", "format_name": "percent", "notebook_metadata_filter": "-all"}
    from_twin = jupytext.writes(jupytext.read(source.with_suffix(".ipynb")), layout)
    assert source.read_text(encoding="utf-8") == from_twin, "Run `make notebooks`."


@every_notebook
def test_every_cell_was_executed_in_order_without_warnings(source):
    cells = [cell for cell in nbformat.read(source.with_suffix(".ipynb"), 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert not [output for cell in cells for output in cell.outputs if output.get("name") == "stderr"]


@every_notebook
def test_the_parameters_cell_holds_the_defaults(source):
    (cell,) = (cell for cell in jupytext.read(source).cells if "parameters" in cell.metadata.get("tags", ()))
    exec(cell.source, vars(replication.notebook).copy(), made := {})
    assert made["p"] == type(made["p"])()
    assert made["run"].out is made["run"].checkpoint is None


def test_nbval_fails_when_a_number_changes(tmp_path):
    text = (ROOT / "notebooks" / "05_mise_study.ipynb").read_text(encoding="utf-8")
    assert "0.01796" in text
    (tmp_path / "changed.ipynb").write_text(text.replace("0.01796", "0.01797"), encoding="utf-8")
    nbval = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "changed.ipynb"]
    result = subprocess.run(nbval, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert "Cell outputs differ" in result.stdout
    assert " passed" in result.stdout


@pytest.mark.parametrize(
    "changes",
    [
        {"target": "claw", "basis": "haar", "rules": ["adaptive", "oracle", "bootstrap"], "cutoff": [10, "n^0.5", 70]},
        {"target": "beta(0.7, 2)", "basis": "legendre", "sample_sizes": [100, 200, 4000]},
        {"target": "steps", "basis": "fourier", "rules": "universal", "cutoff": 3},
        {"target": [1], "sample_sizes": 2, "replications": 1, "cutoff": 2},
    ],
    ids=lambda changes: str(changes["target"]),
)
def test_the_five_notebooks_run_under_other_parameters(changes, monkeypatch):
    shown = []
    monkeypatch.setattr(replication.notebook, "display", lambda bundle, raw: shown.append(bundle["text/plain"]))
    for source in notebooks("replication", suffix=".py"):
        namespace = {}
        for cell in jupytext.read(source).cells:
            if cell.cell_type == "code":
                exec(cell.source, namespace)
            if "parameters" in cell.metadata.get("tags", ()):
                small = {"sample_sizes": [300, 900], "replications": 20}
                namespace["run"], namespace["p"] = replication.notebook.start(**small | changes)
    assert "<figure sim_MISE>" in shown
    assert not any("replicated" in text for text in shown)
