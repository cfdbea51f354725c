import json
import shutil

import pytest

from replication.runs.parameters import Parameters, read_config
from replication.runs.run_folder import RunFolder


def run(path, text="result", identity=None):
    folder = RunFolder(path, identity or {"seed": 1})
    with folder.claimed():
        (folder.staging / "table.csv").write_text(text)
    return folder


def test_a_rerun_replaces_its_own_files_and_keeps_the_users(tmp_path):
    run(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert not run(tmp_path, "second").set_aside
    (tmp_path / "table.csv").write_text("edited")
    run(tmp_path, "third")
    texts = {path.name: path.read_text() for path in tmp_path.glob("[nt]*")}
    assert texts == {"notes.txt": "mine", "table.csv": "third", "table.yours-1.csv": "edited"}


def test_another_runs_folder_is_refused(tmp_path):
    run(tmp_path)
    with pytest.raises(ValueError, match="other parameters"):
        run(tmp_path, "other", {"seed": 2})
    assert (tmp_path / "table.csv").read_text() == "result"


@pytest.mark.parametrize("name", ["table.csv", "manifest.json"])
def test_a_users_folder_is_refused_untouched(name, tmp_path):
    (tmp_path / name).write_text("{}")
    with pytest.raises(ValueError, match="not a run's"):
        run(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_two_runs_at_once(tmp_path):
    with RunFolder(tmp_path, {"seed": 1}).claimed(), pytest.raises(ValueError, match="Another run"):
        run(tmp_path)


def test_a_failed_rerun_leaves_the_earlier_results(tmp_path):
    folder = run(tmp_path)
    with pytest.raises(KeyboardInterrupt), folder.claimed():
        (folder.staging / "table.csv").write_text("half")
        raise KeyboardInterrupt
    assert (tmp_path / "table.csv").read_text() == "result"
    assert json.loads((tmp_path / "manifest.json").read_text())["status"] == "finished"


def test_an_unwritable_folder_is_named(command, tmp_path):
    (tmp_path / "file").write_text("")
    status, output = command("replicate", "--out", "file/results")
    assert status == 2
    assert "cannot use file/results" in output


def test_a_run_folder_of_format_1_is_still_recognised(root, tmp_path):
    path = shutil.copytree(root / "tests" / "formats" / "1" / "run", tmp_path / "run")
    folder = RunFolder(path, Parameters.read(read_config(path / "parameters.yaml")).identity())
    with folder.claimed():
        (folder.staging / "parameters.yaml").write_text("new")
    assert not folder.set_aside
