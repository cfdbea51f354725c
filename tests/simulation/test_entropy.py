import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from replication.simulation.entropy import entropy_above, entropy_below, log_ball_volume

J = np.arange(1.0, 20_000)


def greedy_packing(points, epsilon):
    """How many of the points a greedy choice keeps more than ε apart. Balls of radius ε about them cover the rest."""
    count = 0
    while len(points):
        points, count = points[cdist(points[:1], points)[0] > epsilon], count + 1
    return count


def test_the_volumes_of_an_interval_a_disc_and_a_ball():
    assert np.exp(log_ball_volume([1, 2, 3], 2)) == pytest.approx([4, 4 * math.pi, 32 * math.pi / 3])


@pytest.mark.parametrize(
    ("k", "values"), [(1.5, [77.9, 795.4, 7975.8]), (2, [25.1, 125.5, 594.7]), (3, [10.5, 31.4, 85.2])]
)
def test_the_lower_bound_agrees_with_an_independent_computation(k, values):
    assert [entropy_below(epsilon, J**-k) for epsilon in (1e-2, 1e-3, 1e-4)] == pytest.approx(values, abs=0.05)


@pytest.mark.parametrize(("k", "epsilon"), [(2, 0.3), (3, 0.1), (5, 0.03)])
def test_a_packing_found_by_search_lies_between_the_bounds(k, epsilon, rng):
    sides = J[:6] ** -k
    found = math.log(greedy_packing(rng.uniform(-sides, sides, (20_000, 6)), epsilon))
    assert 0 < entropy_below(epsilon, sides) < found < entropy_above(epsilon, k, 1, 1 / (2 * k - 1))


def test_the_upper_bound_exceeds_the_lower_bound_of_every_box_in_the_set(rng):
    for _ in range(100):
        k, A, epsilon = rng.uniform(0.8, 6), 10 ** rng.uniform(-1, 1), 10 ** rng.uniform(-3, 1)
        assert entropy_below(epsilon, A * J**-k) <= entropy_above(epsilon, k, A, A**2 / (2 * k - 1))


def test_the_upper_bound_allows_for_a_large_tail():
    """With a large C the set holds a whole ball in 8 dimensions, whose entropy is at least 8 ln(radius / ε)."""
    assert entropy_above(0.01, k=2, A=1, C=7**3) > 8 * math.log(1 / 0.01)


@pytest.mark.parametrize("k", [1.5, 2, 3])
def test_both_bounds_have_the_order_of_lemma_3_1(k):
    epsilons = np.array([500.0, 5000.0]) ** (0.5 - k)  # so that ε^(−2/(2k − 1)) grows tenfold
    below = [entropy_below(epsilon, J**-k) for epsilon in epsilons]
    above = [entropy_above(epsilon, k, 1, 1 / (2 * k - 1)) for epsilon in epsilons]
    assert [below[1] / below[0], above[1] / above[0]] == pytest.approx([10, 10], rel=0.03)


@pytest.mark.parametrize("arguments", [(0.1, 0.5, 1, 1), (0, 2, 1, 1), (0.1, 2, -1, 1), (0.1, 2, 1, 0)])
def test_constants_outside_the_definition_are_refused(arguments):
    with pytest.raises(ValueError, match="k > 1/2 and positive"):
        entropy_above(*arguments)
