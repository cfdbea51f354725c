import json

import oracles
import pytest

from replication import estimate_density, estimate_regression, load_fit


def own(twin):
    def basis(x, terms):
        return oracles.matrix(twin, x, terms)

    return basis


@pytest.mark.parametrize("estimate", [estimate_density, lambda x, **options: estimate_regression(x, x**2, **options)])
def test_a_fit_in_your_own_basis_refuses_another_of_the_same_name(estimate, rng, tmp_path):
    fit = estimate(rng.beta(2, 4, 300), basis=own("legendre"), cutoff=12)
    fit.save(tmp_path / "fit.json")
    assert load_fit(tmp_path / "fit.json", own("legendre")).summary() == fit.summary()
    for wrong in (own("cosine"), "haar"):
        with pytest.raises(ValueError, match="is another"):
            load_fit(tmp_path / "fit.json", wrong)


def test_format_1_knows_your_own_basis_by_its_name(root):
    path = root / "tests" / "formats" / "1" / "own_basis.json"
    theta = json.loads(path.read_text())["coefficients"]
    assert load_fit(path, own("legendre")).pdf(0.2) == pytest.approx(oracles.series("legendre", theta, 0.2))
    with pytest.raises(ValueError, match="is another"):
        load_fit(path, "cosine")
