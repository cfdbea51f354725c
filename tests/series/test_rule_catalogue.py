from functools import partial

import numpy as np
import pytest

from replication import estimate_density, run_study
from replication.series import rules
from replication.series.rule_catalogue import get_rule

SMALL = {"sample_sizes": 2000, "replications": 30, "cutoff": 40}


def sigmas(k):
    def rule(estimates):
        return np.where(np.abs(estimates.theta) > k * estimates.standard_error, estimates.theta, 0)

    return rule


def test_a_built_in_function_gives_the_fit_of_its_name(rng):
    x = rng.lognormal(size=500)
    by_name, by_function = (estimate_density(x, (0, 100), rule=rule) for rule in ("adaptive", rules.adaptive))
    assert by_name.summary() == by_function.summary()
    np.testing.assert_array_equal(by_name.pdf(x), by_function.pdf(x))


def test_no_rule_goes_under_anothers_name():
    def adaptive(estimates):
        return estimates.theta

    assert get_rule(adaptive).name == "own_adaptive"
    assert get_rule(partial(rules.paper, scale=2)).name == "own_paper"
    with pytest.raises(ValueError, match="the name of another rule"):
        run_study(**SMALL, rules={"paper": "paper(scale=0.5)"})


def test_two_closures_and_a_dict_name_the_same_rules():
    listed = run_study(**SMALL, rules=[sigmas(2), "paper", sigmas(4)]).summary()
    named = run_study(**SMALL, rules={"two σ": sigmas(2), "f*": "paper", "four σ": sigmas(4)})
    assert listed.rule.tolist() == ["rule_1", "paper", "rule_2"]
    assert named.summary().rule.tolist() == ["two σ", "f*", "four σ"]
    assert named.summary().mise.tolist() == listed.mise.tolist()
    assert named.compare("two σ", "f*").better[0] == "two σ"


def test_a_rule_is_found_however_its_arguments_are_typed():
    study = run_study(**SMALL, rules=["Truncation( 2.5 )", "truncation"])
    assert study.summary().rule.tolist() == ["truncation(c=2.5)", "truncation"]
    assert study.compare("truncation(c = 2.5)", "Truncation").difference[0] < 0


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("truncation(k=2)", "Those of truncation are: c"),
        ("truncation(estimates=2)", "wrong arguments"),
        ("adaptive(1)", "are: none"),
        ("paper(scale=-1)", "scale must be a positive number"),
        ("paper(scale=half)", "scale must be a positive number"),
        ("bootstrap(alpha=1)", "below 1"),
        ("paper(scale=print(1))", "cannot be read"),
        (["paper(2)", "paper(scale=2)"], "twice"),
        (["paper", rules.paper], "twice"),
        ([sigmas(2)] * 2, "twice"),
        ({}, "rules must list"),
    ],
)
def test_bad_rules_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        run_study(**SMALL, rules=given)
