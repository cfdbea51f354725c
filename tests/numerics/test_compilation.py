import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

EVALUATE = """
import numpy as np
from replication.numerics.piecewise import Piecewise, _evaluate
print(Piecewise(np.array([0.0, 1.0]), np.ones((1, 12)))(0.5), sum(_evaluate.stats.cache_hits.values()))
"""
FITS = """
import numpy as np
from replication import estimate_density, estimate_regression, run_study

def results():
    rng, at = np.random.default_rng(0), [0.2, 0.5, 0.8]
    x = rng.beta(2, 3, 200)
    fits = estimate_density(x), estimate_regression(x, np.sin(5 * x) + rng.normal(size=200) / 4, cutoff=12)
    study = run_study(sample_sizes=100, replications=2, cutoff=12, workers=1)
    return np.concatenate([*(fit.band(at).to_numpy().ravel() for fit in fits), study.results.ise])
"""


def printed_by(script, folder, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=inherited | environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return [float(word) for word in run.stdout.split()]


@pytest.fixture
def copy(root, tmp_path):
    """Of the package, with nothing compiled."""
    ignored = shutil.ignore_patterns("__pycache__", "data")
    return shutil.copytree(root / "replication", tmp_path / "replication", ignore=ignored)


def test_a_kernel_is_cached_until_its_helper_in_another_file_changes(copy):
    assert printed_by(EVALUATE, copy.parent) == [1, 0]
    assert printed_by(EVALUATE, copy.parent) == [1, 1]
    helpers = copy / "numerics/polynomial.py"
    helpers.write_text(helpers.read_text("utf-8").replace("total * s + a[p]", "total * s + 2 * a[p]"), "utf-8")
    assert printed_by(EVALUATE, copy.parent) == [2, 0]


def test_kernels_compile_where_no_cache_can_be_written(copy):
    (blocked := copy / "numerics/__pycache__").touch()  # a file in a folder's place stops even root
    nowhere = str(blocked / "home")
    assert printed_by(EVALUATE, copy.parent, HOME=nowhere, XDG_CACHE_HOME=nowhere) == [1, 0]
    assert not list(copy.rglob("*.nbi"))


def test_fits_as_plain_python_equal_the_compiled_ones(root):
    exec(FITS, compiled := {})
    plain = printed_by(FITS + "print(*results())", root, NUMBA_DISABLE_JIT="1")
    np.testing.assert_allclose(plain, compiled["results"](), rtol=1e-6)
