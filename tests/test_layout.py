import ast
import subprocess
import sys

LAYERS = ["estimator", "simulation", "exhibits", "pipeline"]


def test_imports_point_one_way(root):
    for depth, layer in enumerate(LAYERS):
        for path in (root / "replication" / layer).rglob("*.py"):
            levels = len(path.relative_to(root / "replication").parts)
            imports = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.ImportFrom)]
            assert {node.module.split(".")[0] for node in imports if node.level == levels} <= set(LAYERS[:depth]), path


def test_a_fit_imports_no_peer_and_nothing_heavy():
    script = "import sys, replication; replication.estimate_density(range(50)).summary(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "matplotlib", "sklearn", "scipy.stats", "kde_diffusion"} & set(loaded)
