import tracemalloc

import numpy as np
import oracles
import pandas as pd
import pytest
from scipy import stats

from replication import estimate_density, get_target, run_study
from replication.series.rule_catalogue import RULES
from replication.simulation.published import compare_with_published

SMALL = {"sample_sizes": (300, 700), "replications": 140, "cutoff": 40}


@pytest.fixture(scope="module")
def paper():
    return run_study()


def test_all_eight_published_values_are_matched(paper):
    assert compare_with_published(paper).verdict.tolist() == ["replicated"] * 8


def test_the_verdict_can_fail(paper):
    wrong = type(paper)(paper.design, {n: 1.1 * values for n, values in paper.measures.items()})
    assert compare_with_published(wrong).verdict.tolist() == ["NOT MATCHED"] * 8


def test_two_rules_are_compared_on_the_same_samples(paper):
    table, ise = paper.compare("truncation", "paper"), paper.results.query("n == 5000").groupby("rule").ise
    gaps = ise.get_group("truncation").to_numpy() - ise.get_group("paper").to_numpy()
    assert (table.difference[0], table.se[0]) == pytest.approx((gaps.mean(), stats.sem(gaps)))
    assert table.better.tolist() == ["paper"] * 4


def test_truncation_matches_equation_19(paper):
    truth, rows = get_target("paper").truth("cosine", 200), paper.summary().query("rule == 'truncation'")
    exact = [truth.linear_mise(n, int(terms)) for n, terms in zip(rows.n, rows.terms, strict=True)]
    np.testing.assert_allclose(exact, [0.027130, 0.026625, 0.010765, 0.010597], atol=5e-7)
    assert (np.abs(rows.mise - exact) < 4 * rows.se).all()


@pytest.mark.parametrize(
    "change",
    [{"target": "paper(A=1.9)"}, {"basis": "haar"}, {"cutoff": 100}, {"sample_sizes": 4000}, {"rules": "soft"}],
)
def test_other_designs_are_not_compared(change):
    assert compare_with_published(run_study(**{"sample_sizes": 5000, "replications": 40, **change})).empty


@pytest.mark.parametrize("basis", oracles.BASES)
@pytest.mark.parametrize(
    ("target", "pdf", "breaks"),
    [
        ("beta(2, 5)", stats.beta(2, 5).pdf, []),
        ("uniform(0.21, 0.3)", stats.uniform(0.21, 0.3).pdf, [0.21, 0.51]),
        ("beta(0.75, 3)", stats.beta(0.75, 3).pdf, 0.5 ** np.arange(10, 90)),
        ("steps", lambda x: np.select([x < 1 / 3, x < 3 / 4], [0.6, 0.9], 1.7), [1 / 3]),
    ],
    ids=["smooth", "jumps to zero", "pole", "steps"],
)
def test_the_ise_is_right_to_a_millionth(target, pdf, breaks, basis):
    study = run_study(target, 400, 1, 24, basis, ("paper", "keep_all"))
    (((x,), _),) = study.design.draws(400, range(1))
    for row in study.results.itertuples():
        fit = estimate_density(x, (0, 1), basis=basis, rule=row.rule, cutoff=24)

        def shifted(t, fit=fit):
            return oracles.series(basis, fit.coefficients, t) + fit.shift

        t, weights = oracles.rule_on(oracles.edges_at_roots(shifted, breaks))
        assert row.ise == pytest.approx(weights @ (np.maximum(shifted(t), 0) - pdf(t)) ** 2, rel=1e-6)
        assert row.shift == pytest.approx(fit.shift, abs=1e-10)


@pytest.mark.parametrize("basis", oracles.BASES)
def test_results_depend_on_neither_workers_nor_replications(basis):
    design = {**SMALL, "target": "claw", "basis": basis, "rules": list(RULES)}
    one, three = run_study(**design, workers=1).results, run_study(**design, workers=3).results
    pd.testing.assert_frame_equal(one, three, check_exact=True)
    fewer = run_study(**{**design, "replications": 3}).results
    pd.testing.assert_frame_equal(fewer, one[one.replication < 3].reset_index(drop=True), check_exact=True)
    assert one.ise.between(0, 50).all()


def test_streams_differ_by_seed_and_replication():
    first, second = (run_study(**SMALL, seed=seed, rules="keep_all").results.ise for seed in (1, 2))
    assert len({*first, *second}) == 2 * len(first)


def test_all_rules_see_the_same_samples_even_after_a_careless_one():
    def careless(estimates):
        estimates.theta[5:] = 0
        return estimates.theta

    def own_keep_all(estimates):
        return estimates.theta

    ise = run_study(**SMALL, rules=[careless, own_keep_all, "keep_all"]).results.groupby("rule").ise
    np.testing.assert_array_equal(ise.get_group("own_keep_all"), ise.get_group("keep_all"))


def test_several_cutoffs_and_powers_of_n():
    summary = run_study(sample_sizes=[400, 900], replications=5, cutoff=[10, "n^0.5"], rules="paper").summary()
    assert list(zip(summary.n, summary.cutoff, strict=True)) == [(400, 10), (400, 20), (900, 10), (900, 30)]
    alone = run_study(sample_sizes=900, replications=5, cutoff=10, rules="paper").summary()
    assert summary.mise[2] == pytest.approx(alone.mise[0], rel=1e-9)


def test_the_oracle_beats_every_feasible_selection():
    mise = run_study(sample_sizes=5000, replications=200, rules=["oracle", "universal", "paper"]).summary().mise
    assert mise.is_monotonic_increasing
    assert mise[1] == pytest.approx(0.0054, abs=0.0005)


def test_memory_grows_with_neither_n_nor_replications():
    run_study(**SMALL)
    tracemalloc.start()
    run_study(sample_sizes=20_000_000, replications=1)
    run_study(sample_sizes=100, replications=20_000, workers=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"replications": 0}, "replications must be a whole number"),
        ({"replications": 10**9}, "replications must"),
        ({"replications": 10**7, "cutoff": [10, 20]}, "Split the study"),
        ({"sample_sizes": [10**12]}, "sample_sizes"),
        ({"sample_sizes": []}, "sample_sizes must list"),
        ({"sample_sizes": [50, 50]}, "twice"),
        ({"cutoff": 10**8}, "cutoff"),
        ({"cutoff": 3000, "basis": "legendre"}, "legendre"),
        ({"cutoff": 3000, "rules": "bootstrap"}, "bootstrap"),
        ({"seed": -1}, "seed"),
        ({"workers": 0}, "workers"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        run_study(**arguments)
