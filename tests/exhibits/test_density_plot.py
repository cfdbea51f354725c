import numpy as np
import pytest

from replication import estimate_density


def test_overlaid_fits_get_colours_and_a_legend(rng):
    ax = estimate_density(rng.normal(size=500)).plot()
    estimate_density(rng.normal(9, 1, 500)).plot(ax, name="$treated")
    assert len({line.get_color() for line in ax.lines}) == 2
    assert {"fit 1", r"\$treated"} <= {text.get_text() for text in ax.get_legend().get_texts()}
    assert ax.get_xlim()[0] < -2 and ax.get_xlim()[1] > 11


def test_an_atom_shows_its_probability_on_its_own_axis(rng):
    ax = estimate_density(np.append(rng.lognormal(size=750), np.zeros(250))).plot()
    _, right = ax.figure.axes
    assert right.lines[0].get_xydata().tolist() == [[0, 0.25]]
    assert "25% at 0" in ax.texts[0].get_text()


def test_a_discrete_column_is_drawn_as_probabilities():
    ax = estimate_density([1] * 60 + [2] * 30 + [3] * 10).plot()
    assert ax.get_ylabel() == "probability" and not ax.patches
    assert ax.lines[-1].get_xydata().tolist() == [[1, 0.6], [2, 0.3], [3, 0.1]]


def test_the_histogram_keeps_the_heaps_that_the_fit_spreads(rng):
    x = rng.uniform(0, 100, 20_000)
    x = np.where(rng.random(len(x)) < 0.2, x.round(-1), x)
    fit = estimate_density(x)
    heights, edges, _ = fit.plot().patches[0].get_data()
    assert heights == pytest.approx(np.histogram(x[~np.isin(x, list(fit.atoms))], edges)[0] / len(x) / np.diff(edges))
    assert heights.max() > 2 * fit.pdf(50)


def test_the_axis_shows_the_mass_and_says_what_it_leaves_out(rng):
    ax = estimate_density(np.append(rng.lognormal(2, 0.5, 3000), np.linspace(150, 240, 10))).plot(label="wage")
    assert 20 < ax.get_xlim()[1] < 50
    assert "off the axis" in ax.texts[0].get_text() and ax.get_xlabel() == "wage"


def test_overlaid_stems_stay_nearest_their_own_value_and_off_the_axis_of_a_density(rng):
    ax = estimate_density(rng.poisson(2, 2000)).plot()
    for _ in range(4):
        estimate_density(rng.poisson(3, 2000)).plot(ax)
    estimate_density(np.append(rng.gamma(4, size=900), np.zeros(100))).plot(ax)
    assert [axes.get_ylabel() for axes in ax.figure.axes] == ["probability", "density"]
    for stems in (line for line in ax.lines if line.get_marker() == "o"):
        drawn = (stems.get_transform() - ax.transData).transform(stems.get_xydata())
        assert np.abs(drawn - stems.get_xydata()).max() < 1 / 3
