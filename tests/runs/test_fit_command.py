import json

import numpy as np
import pandas as pd

from replication import load_fit


def test_the_fit_command_writes_a_summary_plot_table_and_fit(command, tmp_path, rng):
    income = np.append(rng.lognormal(10, 1, 3000) * (rng.random(3000) < 0.9), np.nan)
    pd.DataFrame({"income": income, "w": rng.uniform(1, 3, 3001)}).to_stata(tmp_path / "survey.dta")
    arguments = ["fit", "survey.dta", "--column", "income", "--weights", "w", "--support", "0", "inf", "--out", "out"]
    status, output = command(*arguments)
    assert status == 0
    assert all(part in output for part in ("3,000 used, 1 dropped", "atoms      0 (", "terms kept", "deciles"))
    table, fit = pd.read_csv(tmp_path / "out" / "density.csv"), load_fit(tmp_path / "out" / "fit.json")
    np.testing.assert_allclose(table[["pdf", "cdf"]].T, [fit.pdf(table.x), fit.cdf(table.x)], rtol=1e-9, atol=1e-15)
    assert {"density.png", "density.pdf", "quantiles.csv"} < set(
        json.loads((tmp_path / "out" / "manifest.json").read_text())["files"]
    )
    assert command(*arguments[:4], "--out", "out")[0] == 2
    assert "lie outside" in command(*arguments[:4], "--support", "-inf", "-1e3")[1]


def test_a_hostile_column_name_stays_text(command, tmp_path, rng):
    name = "=<script>alert('x')</script> $\\frac{a}$ \"%_&#\" ../.."
    x = rng.random(300)
    pd.DataFrame({name: x, name + "y": np.sin(5 * x) + rng.normal(size=300)}).to_csv(tmp_path / "a.csv")
    assert command("fit", "a.csv", "--column", name)[0] == 0
    assert command("fit", "a.csv", "--column", name, "--response", name + "y")[0] == 0
    assert sorted(path.name for path in tmp_path.glob("results/*/*.png")) == ["density.png", "regression.png"]
    status, _ = command("extensions", "--only", "7", "--config", _config(tmp_path, name), "--out", "report")
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert status == 0
    assert "<script" not in page
    assert "&lt;script&gt;" in page


def test_a_wrong_column_for_notebook_07_is_refused_before_it_runs(command, tmp_path):
    status, output = command("extensions", "--set", "column=medol")
    assert status == 2
    assert "Did you mean 'meddol'" in output
    assert not list(tmp_path.iterdir())


def _config(folder, column):
    (folder / "config.yaml").write_text(json.dumps({"file": "a.csv", "column": column}))
    return "config.yaml"
