import sys

import numpy as np
import pytest

from replication import run_study
from replication.runs import commands
from replication.runs.parameters import Parameters, read_config

SMALL = "sample_sizes=100 replications=3 cutoff=10"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a user's files into code/, which is not the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(commands, "execute_all", lambda *_: ())

    def write(name, text):
        (tmp_path / "code" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "code" / name).write_text(text)

    return write


def study(**given):
    parameters = Parameters.read({"sample_sizes": 100, "replications": 3, "cutoff": 10} | given)
    return parameters.identity(), run_study(**parameters.study_arguments()).results.ise


@pytest.mark.parametrize(
    "rule",
    [
        "from helper import SHARE\ndef part(estimates):\n    return SHARE * estimates.theta",
        "def part(estimates):\n    import helper\n    return helper.SHARE * estimates.theta",
    ],
    ids=["at the top", "inside the rule"],
)
def test_a_rule_imports_its_neighbours_and_sees_every_edit(rule, write):
    write("mine.py", rule)
    write("helper.py", "from constants.shares import SHARE")
    write("constants/shares.py", "SHARE = 0")
    before, _ = study(rules="code/mine.py:part")
    write("constants/shares.py", "SHARE = 1")
    after, errors = study(rules="code/mine.py:part")
    assert after != before
    np.testing.assert_allclose(errors, study(rules="keep_all")[1])


def test_editing_a_script_makes_another_run_and_editing_a_stranger_does_not(write):
    write("mine.py", "def part(estimates):\n    return estimates.theta / 2")
    identity, errors = study(rules="code/mine.py:part")
    write("other.py", "")
    assert study(rules="code/mine.py:part")[0] == identity
    write("mine.py", "def part(estimates):\n    return estimates.theta / 3")
    edited, new_errors = study(rules="code/mine.py:part")
    assert edited != identity
    assert (new_errors != errors).all()


def test_a_users_rules_take_arguments_and_keep_the_names_they_were_given(write, tmp_path):
    write("mine.py", "def part(e, times=1, over=1):\n    return e.theta * times / over\nnone = lambda e: 0 * e.theta")
    (tmp_path / "config.yaml").write_text("rules: [code/mine.py:part(times=2, over=2), code/mine.py:none, keep_all]")
    parameters = Parameters.read(read_config(tmp_path / "config.yaml") | {"replications": 2, "sample_sizes": 100})
    mise = run_study(**parameters.study_arguments()).summary().set_index("rule").mise
    assert mise["part(times=2, over=2)"] == pytest.approx(mise["keep_all"])
    assert mise["none"] != pytest.approx(mise["keep_all"])
    for typed, message in [("part(k=1)", "unexpected keyword argument 'k'"), ("part(1)", "Name the arguments")]:
        with pytest.raises(ValueError, match=message):
            Parameters.read({"rules": f"code/mine.py:{typed}"})


@pytest.mark.parametrize(("code", "named"), [("stats.beta(2, 5)", "beta(2, 5)"), ("[1, 0.4]", "[1, 0.4]")])
def test_a_target_comes_from_a_file(code, named, write):
    write("mine.py", f"from scipy import stats\nhump = {code}")
    identity, errors = study(target="code/mine.py:hump")
    assert len(identity["scripts"]) == 1
    assert Parameters.read({"target": "code/mine.py:hump"}).design.target.name == "hump"
    np.testing.assert_allclose(errors, study(target=named)[1])


@pytest.mark.parametrize(
    ("setting", "code", "shown"),
    [
        ("rules", "def own(estimates):\n    return estimates.thetta", "AttributeError"),
        ("rules", "def own(estimates):\n    return estimates.theta.reshape(7, 3)", "ValueError"),
        ("rules", "import sys\nsys.exit(1)", "SystemExit"),
        ("rules", "\ndef own(estimates)", "SyntaxError"),
        ("rules", "\nimport absent_neighbour", "ModuleNotFoundError"),
        ("basis", "def own(x, terms):\n    return 1 / 0", "ZeroDivisionError"),
        ("target", "class Own:\n    pdf = cdf = lambda self, x: missing\nown = Own()", "NameError"),
    ],
)
def test_an_error_in_a_users_file_shows_its_line_and_none_of_ours(setting, code, shown, write, command):
    write("mine.py", code)
    status, output = command("replicate", "--set", f"{setting}=code/mine.py:own {SMALL}")
    assert status == 2
    assert 'mine.py", line 2' in output
    assert code.splitlines()[1].strip() in output
    assert shown in output
    assert all("mine.py" in line for line in output.splitlines() if line.startswith("  File"))


def test_an_interrupted_run_starts_afresh_once_its_rules_data_file_is_edited(write, command, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    def replicate(folder):
        return command("replicate", "--set", f"rules=code/mine.py:part {SMALL}", "--out", folder)

    write("mine.py", "import numpy\ndef part(estimates):\n    return numpy.loadtxt('code/share') * estimates.theta")
    write("share", "0.5")
    with monkeypatch.context() as patch:
        patch.setattr(commands, "execute_all", interrupt)
        assert replicate("resumed")[0] == 130
    write("share", "0.9")
    (_, resumed), (_, fresh) = replicate("resumed"), replicate("fresh")
    assert "starts afresh" in resumed
    assert resumed.split("\n\n")[1] == fresh.split("\n\n")[1]


def test_a_fault_of_ours_is_not_taken_for_a_mismatch(command, monkeypatch):
    monkeypatch.setattr(commands, "judge", None)
    status, output = command("replicate", "--set", SMALL)
    assert status == 3
    assert "Traceback" in output
