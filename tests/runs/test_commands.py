"""Which notebooks a command runs, and into which folder."""

import json
import shutil

import pytest

from replication.runs import commands, contents
from replication.runs.extension_parameters import ExtensionParameters
from replication.runs.parameters import Parameters, read_config


@pytest.fixture(autouse=True)
def executed(monkeypatch):
    """The values that each notebook would have been offered."""
    offered = {}

    def execute_all(notebooks, values, folder):
        offered.update({path.stem: values for path in notebooks})
        return ()

    monkeypatch.setattr(commands, "execute_all", execute_all)
    return offered


@pytest.fixture
def released(root):
    return root / "tests" / "formats" / "1"


def test_only_the_study_is_rerun_and_judged(command, executed, tmp_path):
    status, output = command("replicate", "--only", "05")
    assert status == 0
    assert "8 of 8" in output
    assert list(executed) == ["05_mise_study"]
    assert (tmp_path / "results" / "paper-05" / "report.html").exists()


def test_the_book_takes_both_sets_of_parameters(command, executed, tmp_path):
    assert set(Parameters.names()) & set(ExtensionParameters.names()) == {"seed"}
    assert command("book", "--set", "replications=5 mixtures=3", "--out", "book")[0] == 0
    assert list(executed) == [path.stem for path in contents.notebooks()]
    assert executed["05_mise_study"].items() >= {"replications": 5, "mixtures": 3}.items()
    assert command("book", "--config", "book/parameters.yaml", "--out", "book")[0] == 0
    assert command("book", "--set", "mixtures=1")[0] == command("book", "--set", "replications=0")[0] == 2


def test_a_folder_may_gain_notebooks_but_not_lose_them(command):
    assert command("extensions", "--only", "08", "--out", "here")[0] == 0
    assert command("extensions", "--out", "here")[0] == 0
    assert "other parameters or notebooks" in command("extensions", "--only", "08", "--out", "here")[1]


def test_a_missing_peer_is_named_before_any_notebook_runs(command, monkeypatch, tmp_path):
    monkeypatch.setattr(commands, "find_spec", lambda name: name != "kde_diffusion")
    assert "pip install kde-diffusion." in command("extensions")[1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "folder"), [("replicate", "paper"), ("extensions", "extensions")])
def test_the_same_command_reruns_a_folder_of_format_1(name, folder, command, released, tmp_path):
    path = shutil.copytree(released / folder, tmp_path / "results" / folder)
    stored = path / "parameters.yaml"
    assert "other parameters" in command(name, "--set", "seed=1", "--out", path)[1]
    assert command(name, "--config", stored, "--out", shutil.copytree(path, tmp_path / "copy"))[0] == 0
    assert command(name)[0] == 0
    assert (path / "report.html").exists()
    assert not list(path.glob("*.yours-*"))


def test_extension_parameters_of_format_1_open_whole(released):
    stored = json.loads((released / "extensions" / "manifest.json").read_text())["parameters"]
    del stored["notebooks"]
    opened = ExtensionParameters.read(read_config(released / "extensions" / "parameters.yaml"))
    assert opened.identity().items() >= stored.items()


def test_a_former_default_that_was_asked_for_is_another_run(command, monkeypatch):
    monkeypatch.setattr("replication.runs.extension_parameters.FIRST_DEFAULTS", {"mixtures": 7})
    assert command("extensions", "--set", "mixtures=7", "--out", "here")[0] == 0
    assert "other parameters" in command("extensions", "--out", "here")[1]


def test_an_unfinished_folder_of_format_1_is_found_and_finished(command, released, tmp_path):
    shutil.copytree(released / "unfinished", tmp_path / "results")
    status, output = command("replicate", "--set", "sample_sizes=100,200 replications=3")
    (manifest,) = tmp_path.glob("results/*/manifest.json")
    assert status == 0, output
    assert json.loads(manifest.read_text())["status"] == "finished"
