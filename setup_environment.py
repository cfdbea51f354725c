"""Build the pinned environment for the Makefile: setup_environment.py ENVIRONMENT STAMP.

The stamp's name is the extra to install, or "core" for none. This file runs on any Python 3, to say which it needs.
"""

import fcntl
import subprocess
import sys
import venv
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("minimax-series needs Python 3.11 or later. Name one, as in: make replicate PYTHON=python3.13")

environment, stamp = Path(sys.argv[1]), Path(sys.argv[2])
python = str(environment / "bin" / "python")
stamp.parent.mkdir(parents=True, exist_ok=True)
with (stamp.parent / "lock").open("w") as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
    unfinished = stamp.parent / "unfinished"
    print(f"Setting up the pinned environment ({stamp.name}). This happens once.", flush=True)
    # pip takes a package that it was killed in the middle of for installed, so after a kill it must redo them all.
    redo = ["--ignore-installed"] if unfinished.exists() else []
    unfinished.touch()
    if not (environment / "conda-meta").exists() and (redo or not Path(python).exists()):
        venv.create(environment, with_pip=True, symlinks=True)
    project = "." if stamp.name == "core" else f".[{stamp.name}]"
    if subprocess.call([python, "-m", "pip", "install", "-q", *redo, "-c", "requirements.lock", "-e", project]):
        sys.exit("The set-up failed: see pip's message above. Running make again retries it.")
    unfinished.unlink()
    stamp.touch()
    (stamp.parent / "core").touch()
