import re
import subprocess
import sys

SCRIPT = """
import numpy as np
from replication import compare_densities, estimate_density, estimate_regression, read_columns, run_study

x, y = read_columns("table.csv", ["x", "y"])
fit = estimate_density(x, weights=y, support=(0, np.inf))
height: float = fit.pdf(0.5)
lower, upper = fit.interval(0.9)
total: float = fit.rvs(10, random_state=1).sum() + fit.rvs() + lower + fit.cdf([1, 2])[0]
slope: float = estimate_regression(x, y).slope(1.0)
p: float = compare_densities(x, y > 0).p_value
estimate_density(x, wieghts=y)  # refused
run_study(replication=50)  # refused
fit.pfd(0.5)  # refused
word: str = fit.pdf(0.5)  # refused
draw: str = fit.rvs()  # refused
x.upper()  # refused
"""


def test_mypy_refuses_just_the_mistakes_in_a_users_script(root, tmp_path):
    (script := tmp_path / "analysis.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "mypy", script]
    printed = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    refused = {int(line) for line in re.findall(r"analysis.py:(\d+): error", printed)}
    assert refused == {i for i, line in enumerate(SCRIPT.splitlines(), start=1) if line.endswith("refused")}, printed
