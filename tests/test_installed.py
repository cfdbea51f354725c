"""A plain install, far from the checkout, replicates the paper. These need the network: `make test-install`."""

import subprocess
import sys
import venv
from itertools import product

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
    assert run("book", "--only", "00,A").returncode == 0
    assert "kde-diffusion" in run("extensions").stderr


# What docs/replication.md promises. Numba has no wheels for Python 3.14 on Intel Macs.
PLATFORMS = ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin", "x86_64-apple-darwin"]
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
PROMISED = [pair for pair in product(PLATFORMS, PYTHONS) if pair != ("x86_64-apple-darwin", "3.14")]


@pytest.mark.install
@pytest.mark.parametrize(("platform", "python"), PROMISED)
def test_the_lock_has_wheels_for_all_that_make_installs(platform, python, root):
    """causaldata, which only tests use, is plain Python and has no wheel anywhere."""
    options = f"--extra test --python-platform {platform} --python-version {python}"
    options += " --only-binary :all: --no-binary causaldata --no-annotate --no-header -c requirements.lock"
    uv = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", *options.split()]
    resolved = subprocess.run(uv, cwd=root, capture_output=True, text=True)
    assert resolved.returncode == 0, resolved.stderr
    pins = {line.partition(" ;")[0] for line in (root / "requirements.lock").read_text().splitlines()}
    assert set(resolved.stdout.split()) <= pins, "Run `make lock`."
