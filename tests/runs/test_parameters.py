import pytest

from replication.runs.extension_parameters import ExtensionParameters
from replication.runs.parameters import Parameters, read_config
from replication.runs.parsing import split_settings


def read(*settings):
    return Parameters.read(split_settings(list(settings)))


@pytest.mark.parametrize(
    ("setting", "name", "value"),
    [
        ("replications=1e4", "replications", 10_000),
        ("Replications = 1,000", "replications", 1000),
        ("sample_sizes=[1000, 2000]", "sample_sizes", [1000, 2000]),
        ("sample-sizes=2000,1000", "sample_sizes", [1000, 2000]),
        ("sample_sizes=1e3 2_000", "sample_sizes", [1000, 2000]),
        ("sample_sizes=12, 500", "sample_sizes", [12, 500]),
        ("sample_sizes=50,100", "sample_sizes", [50, 100]),
        ("sample_sizes=50,500,5000", "sample_sizes", [50, 500, 5000]),
        ("sample_sizes=500", "sample_sizes", [500]),
        ("cutoff=50,100,200,500", "cutoff", [50, 100, 200, 500]),
        ("cutoff=n ^ 0.5", "cutoff", "n^0.5"),
        ("cutoff=[n**(1/3), 40]", "cutoff", ["n**(1/3)", 40]),
        ("rules=['paper', Moderate-Deviation]", "rules", ["paper", "moderate_deviation"]),
        ("rules=truncation(c=1.41),paper(scale=0.5)", "rules", ["truncation(c=1.41)", "paper(scale=0.5)"]),
        ("rules=Truncation( 2 ) paper (scale = 0.5)", "rules", ["truncation(c=2)", "paper(scale=0.5)"]),
        ("target='Beta(2,5)'", "target", "beta(2, 5)"),
        ("target=Smooth comb", "target", "smooth_comb"),
        ("target=[1, 0.5, -1e-1]", "target", [1, 0.5, -0.1]),
        ("seed=123456789012345678901", "seed", 123456789012345678901),
        ("workers=none", "workers", None),
    ],
)
def test_values_mean_what_the_user_meant(setting, name, value):
    assert getattr(read(setting), name) == value


def test_one_string_may_hold_several_settings():
    parameters = read("target=random(k=1.5, A=1, reach=40) sample_sizes=[100, 300] basis=haar", "seed=2")
    assert parameters.changes() == {
        "target": "random(k=1.5, A=1, reach=40)",
        "sample_sizes": [100, 300],
        "basis": "haar",
        "seed": 2,
    }


def test_other_spellings_of_the_defaults_change_nothing():
    assert read("replications=1e3 cutoff=[200] target=PAPER workers=1").changes() == {}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("replicatons=5", "Did you mean 'replications'"),
        ("J=50", "Did you mean 'cutoff'"),
        ("A=1", r"target=paper\(A=1.5\)"),
        ("replications", "NAME=VALUE"),
        ("replications=", "replications must be"),
        ("replications=many", "replications must be a number"),
        ("replications=2.5", "whole number"),
        ("replications=nan", "replications must be a number"),
        ("replications=1e30", "whole number from 1 to"),
        ("sample_sizes=5,000", "thousands separators"),
        ("sample_sizes=2,500", "thousands separators"),
        ("sample_sizes=12,500", "thousands separators"),
        ("cutoff=n^0.5,1,000", "thousands separators"),
        ("sample_sizes=[]", "at least one"),
        ("rules=papr", "Did you mean 'paper'"),
        ("rules=paper(scale=0.5, c=2),soft", "Those of paper are: scale"),
        ("rules=missing.py:rule", "no file"),
        ("target=1,2", "not a density"),
        ("cutoff=n^7", "cutoff"),
    ],
)
def test_bad_settings_are_refused_at_once(setting, message, command, tmp_path):
    status, output = command("replicate", "--set", setting)
    assert status == 2
    assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match=message) as error:
        read(setting)
    assert output == f"minimax-series: {error.value}\n"


@pytest.mark.parametrize(
    "parameters",
    [
        read("target=[1, 0.25, 1e-5] cutoff=n^0.5,30 rules=soft"),
        read("rules=truncation(c=1.41),truncation(c=2)"),
        read("target=random(basis=haar, A=1, reach=9)"),
        ExtensionParameters.read({"support": "0,inf", "column": "a: 'b' #c", "cutoff_power": "5e-1"}),
    ],
)
def test_stored_parameters_read_back_the_same(parameters, tmp_path):
    (tmp_path / "parameters.yaml").write_text(parameters.to_yaml())
    assert type(parameters).read(read_config(tmp_path / "parameters.yaml")) == parameters


def test_a_parameter_file_of_format_1_still_opens(root):
    stored = Parameters.read(read_config(root / "tests" / "formats" / "1" / "run" / "parameters.yaml"))
    assert stored.changes() == {
        "target": "beta(2, 5)",
        "sample_sizes": [100],
        "replications": 3,
        "cutoff": [10, "n^0.5"],
    }


def test_the_example_configs_are_valid_and_differ_from_the_paper(root):
    configs = list((root / "configs").glob("*.yaml"))
    assert len(configs) >= 3
    assert all(Parameters.read(read_config(path)).changes() for path in configs)


@pytest.mark.parametrize(
    ("text", "message"), [("a: [", "cannot be read"), ("- 1", "must hold"), ("format_version: 9", "Upgrade")]
)
def test_bad_configs(text, message, tmp_path):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_config(tmp_path / "config.yaml")


def configured(text, folder):
    (folder / "config.yaml").write_text(text)
    return Parameters.read(read_config(folder / "config.yaml"))


@pytest.mark.parametrize("sizes", ["[12,500]", "[2,500]", "[5000, 12,500]", "[5,000, 10,000]", "12,500"])
def test_a_config_guards_against_thousands_separators_as_set_does(sizes, tmp_path):
    with pytest.raises(ValueError, match="thousands separators"):
        configured(f"sample_sizes: {sizes}", tmp_path)


@pytest.mark.parametrize("sizes", ["[12, 500]", "[12,  # small\n  500]", "\n- 12\n- 500", "['12','500']"])
def test_a_config_lists_values_in_any_of_yamls_ways(sizes, tmp_path):
    assert configured(f"sample_sizes: {sizes}", tmp_path).sample_sizes == [12, 500]


def test_defaults_are_not_shared():
    Parameters().rules.append("soft")
    assert Parameters().rules == ["paper", "truncation"]


@pytest.mark.parametrize(("text", "ends"), [("0,inf", [0, None]), ("-inf,0", [None, 0]), ("[null, 2.5]", [None, 2.5])])
def test_a_support_may_be_open(text, ends):
    assert ExtensionParameters.read({"support": text}).support == ends


@pytest.mark.parametrize("text", ["inf,0", "0,-inf", "inf,inf", "1,0", "1"])
def test_a_support_out_of_order_is_refused(text):
    with pytest.raises(ValueError, match="support must"):
        ExtensionParameters.read({"support": text})
