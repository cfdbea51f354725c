"""Running the notebooks through papermill."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from . import scripts
from .run_folder import RunFolder

LONGEST_TMPDIR = 75
"""A socket's whole path must fit in 103 bytes on macOS, and ours add 21 to the temporary folder's."""

KERNEL_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # the kernels fill the cores, so its threads would only spin
    "TQDM_DISABLE": "1",  # progress bars do not belong in a saved notebook
}


class PrivateKernel(AsyncKernelManager):
    """A kernel of this very Python, reached through socket files: no port is opened, and two runs cannot collide."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if os.name == "posix":
            is_short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_TMPDIR
            self._sockets = tempfile.TemporaryDirectory(dir=None if is_short else "/tmp")
            self.transport, self.ip = "ipc", str(Path(self._sockets.name) / "kernel")

    @property
    def kernel_spec(self) -> KernelSpec:
        """Not looked up by name, since a user-level kernel named python3 can win over this environment's."""
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=command, env=KERNEL_ENVIRONMENT, language="python")


def declared_parameters(notebook: Path) -> list[str]:
    return list(papermill.inspect_notebook(_literal(notebook)))


def execute_all(notebooks: list[Path], parameters: dict[str, Any], folder: RunFolder) -> Iterator[str]:
    """Run the notebooks side by side, each with the parameters it declares. Yields their names as they finish."""
    (folder.staging / "notebooks").mkdir()

    def execute(notebook: Path) -> str:
        declared = declared_parameters(notebook)
        with folder.timing(notebook.stem):
            _execute(
                notebook,
                folder.staging / "notebooks" / notebook.name,
                {name: value for name, value in parameters.items() if name in declared},
            )
        return notebook.stem

    # The threads only wait on kernels. The last notebooks are the slowest, so they start first.
    with ThreadPool(max(os.cpu_count() or 1, 2)) as pool:
        yield from pool.imap_unordered(execute, reversed(notebooks))


def _execute(notebook: Path, output: Path, parameters: dict[str, Any]) -> None:
    try:
        papermill.execute_notebook(
            _literal(notebook),
            _literal(output),
            parameters,
            kernel_name="python3",
            kernel_manager_class=PrivateKernel,
            shutdown_kernel="immediate",
            progress_bar=False,
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        lines = [f"{notebook.stem} stopped with {error.ename}: {error.evalue}", *_users_frames(error.traceback)]
        raise ValueError("\n".join([*lines, f"See {output}."])) from None
    except DeadKernelError:
        raise ValueError(f"The kernel running {notebook.stem} died. It may have run out of memory.") from None


def _users_frames(traceback: list[str]) -> list[str]:
    """IPython gives each frame as one coloured entry, whose first line names its file."""
    frames = [re.sub(r"\x1b\[[\d;]*m", "", entry) for entry in traceback]
    own = [f"{os.sep}{Path(file).name}:" for file in scripts.FILES]
    return [frame for frame in frames if any(name in frame.partition("\n")[0] for name in own)]


def _literal(path: Path) -> str:
    """papermill takes every path for a format string."""
    return str(path).replace("{", "{{").replace("}", "}}")
