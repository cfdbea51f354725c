"""A plain install, far from the checkout, replicates the paper. These build environments: `make test-install`."""

import subprocess
import sys
import venv

import pytest


@pytest.mark.install
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_a_plain_install_replicates(route, root, tmp_path):
    if route == "wheel":
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, root], check=True)
    source = next(tmp_path.glob("*.whl")) if route == "wheel" else f"git+{root.as_uri()}"
    venv.create(tmp_path / "environment", with_pip=True)
    programs = tmp_path / "environment" / "bin"
    subprocess.run(
        [programs / "python", "-m", "pip", "install", "-q", "-c", root / "requirements.lock", source], check=True
    )

    def run(*arguments):
        return subprocess.run([programs / "minimax-series", *arguments], cwd=tmp_path, capture_output=True, text=True)

    replicated = run("replicate")
    assert "8 of 8 published values" in replicated.stdout, replicated.stderr
    assert len(list(tmp_path.glob("results/paper/notebooks/*.ipynb"))) == 5
    assert run("extensions", "--only", "07").returncode == 0
    assert "kde-diffusion" in run("extensions").stderr
