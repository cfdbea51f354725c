import html
import json
import os
import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest

from replication import to_latex
from replication.cli import main
from replication.exhibits.tables import write_csv
from replication.files.storage import checksum
from replication.runs import commands
from replication.runs.contents import notebooks
from replication.runs.report import write_report
from replication.simulation import published


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The paper's full run."""
    path = tmp_path_factory.mktemp("a folder with spaces") / "paper"
    assert main(["replicate", "--out", str(path)]) == 0
    return path


def test_the_folder_holds_every_exhibit_with_its_checksum(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    figures = {
        f"figures/{name}.{kind}" for name in ("density_sample", "sim_ISE", "sim_MISE") for kind in ("png", "pdf")
    }
    assert figures | {"tables/mise.csv", "tables/mise.tex", "parameters.yaml", "report.html"} < set(manifest["files"])
    assert all(checksum(folder / name) == digest for name, digest in manifest["files"].items())
    assert len(list(folder.glob("notebooks/*.ipynb"))) == 5
    assert not (folder / ".unfinished").exists()


def test_the_summary_is_the_mean_of_every_replications_ise(folder):
    ise, mise = (pd.read_csv(folder / "tables" / f"{name}.csv") for name in ("ise", "mise"))
    assert len(ise) == 8000
    assert ise.groupby(["rule", "n"]).ise.mean().tolist() == pytest.approx(mise.mise.tolist())


def test_the_readme_shows_these_numbers_and_this_figure(folder, root):
    readme = (root / "README.md").read_text(encoding="utf-8")
    for row in pd.read_csv(folder / "tables" / "published.csv").itertuples():
        assert f"| {row.n:,} | {row.published:.4f} | {row.ours:.5f} | {row.se:.5f} | {row.verdict} |" in readme
    assert "docs/sim_MISE.png" in readme


def test_the_docs_map_every_exhibit(folder, root):
    page = (root / "docs" / "replication.md").read_text(encoding="utf-8")
    assert not [
        path.stem for path in [*folder.glob("figures/*"), *folder.glob("tables/*")] if f"`{path.stem}`" not in page
    ]


def test_the_latex_tables_compile(folder, program, tmp_path):
    hostile = pd.DataFrame(
        {"a_b & 100%": ["[x]", "*", r"\input{nothing} $#^~{<|>"], "value": [1e-12, -3.5, float("nan")]}
    )
    tables = [path.read_text() for path in folder.glob("tables/*.tex")] + [to_latex(hostile)]
    assert len(tables) > 4
    (tmp_path / "all.tex").write_text(
        "\n\n".join([r"\documentclass{article}\begin{document}", *tables, r"\end{document}"])
    )
    subprocess.run(
        [program("pdflatex"), "-halt-on-error", "-interaction=batchmode", "all.tex"], cwd=tmp_path, check=True
    )


def test_text_in_a_csv_is_no_formula(tmp_path):
    write_csv(pd.DataFrame({"=A1": ["@x", "plain"], "value": [-1.5, 2]}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "'=A1,value\n'@x,-1.5\nplain,2.0\n"


def test_the_report_puts_the_verdict_first_and_asks_for_nothing_outside(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.index("8 of 8 published values") < page.index("<section")
    links = re.findall(r'(?:src|href)="([^"]*)', page)
    assert all(link.startswith("data:") or f'id="{link[1:]}"' in page for link in links)
    assert len(links) > 15


def test_a_browser_typesets_every_formula_of_every_notebook(program, tmp_path):
    (tmp_path / "notebooks").mkdir()
    for path in notebooks():
        nbformat.write(nbformat.read(path, 4), tmp_path / "notebooks" / path.name)
    write_report(tmp_path, "", "", "", None)
    # The report forbids scripts, so the probe goes into a copy without that rule.
    page = re.sub(r"<meta http-equiv.*>", "", (tmp_path / "report.html").read_text(encoding="utf-8"))
    probe = """<script>onload = () => {
        const all = selector => [...document.querySelectorAll(selector)], top = e => e.getBoundingClientRect().top;
        document.title = JSON.stringify({
            formulas: all("math").length,
            leftovers: all("main p, main li").filter(p => /[$\\\\]/.test(p.textContent)).map(p => p.textContent),
            flat: all("mfrac").filter(f => top(f.children[0]) >= top(f.children[1])).length,
            broken: all("img").filter(image => !image.naturalWidth).length,
        })}</script>"""
    (tmp_path / "probe.html").write_text(page + probe, encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
    browser = [program("chromium", "google-chrome"), *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run(
        [*browser, (tmp_path / "probe.html").as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    found = json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))
    assert found.pop("formulas") > 300
    assert found == {"leftovers": [], "flat": 0, "broken": 0}


def test_an_unmatched_value_fails_the_command(command, monkeypatch):
    monkeypatch.setattr(published, "PUBLISHED", published.PUBLISHED.replace(0.0071, 0.0081))
    monkeypatch.setattr(commands, "execute_all", lambda *_: ())
    status, output = command("replicate")
    assert status == 1
    assert "NOT MATCHED" in output
    assert "7 of 8" in output


def test_parameters_yaml_reruns_its_own_folder(command, monkeypatch, tmp_path):
    monkeypatch.setattr(commands, "execute_all", lambda *_: ())
    first = command("replicate", "--set", "target=claw replications=5")
    (stored,) = tmp_path.glob("results/*/parameters.yaml")
    assert command("replicate", "--config", stored, "--set", "workers=1") == first
    assert "not the paper's" in command("replicate", "--set", "target=claw replications=50")[1]
    assert len(list(tmp_path.glob("results/*"))) == 2


def test_plain_papermill_takes_loose_values_and_refuses_misspelt_names(root, tmp_path):
    papermill = [sys.executable, "-m", "papermill", root / "notebooks" / "05_mise_study.ipynb", tmp_path / "out.ipynb"]
    subprocess.run(
        [*papermill, *["-p", "replications", "2e2", "-p", "sample_sizes", "[5000,10000]"]],
        check=True,
        capture_output=True,
    )
    assert "4 of 4 values replicate" in (tmp_path / "out.ipynb").read_text(encoding="utf-8")
    misspelt = subprocess.run([*papermill, "-p", "replicatons", "200"], capture_output=True, text=True)
    assert misspelt.returncode != 0
    assert "Did you mean 'replications'" in misspelt.stderr
