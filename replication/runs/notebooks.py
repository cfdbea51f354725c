"""Running the notebooks through papermill."""

import os
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from .run_folder import RunFolder


class PrivateKernel(AsyncKernelManager):
    """Talks to its kernel through a socket file, so that no port is opened and two runs cannot collide."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if os.name == "posix":
            self._sockets = tempfile.TemporaryDirectory()
            self.transport, self.ip = "ipc", str(Path(self._sockets.name) / "kernel")


def execute_all(notebooks: list[Path], parameters: dict[str, Any], folder: RunFolder) -> Iterator[str]:
    """Run the notebooks side by side, each with the parameters it declares. Yields their names as they finish."""
    # Otherwise a user-level kernel named python3 can win over this environment's.
    os.environ["JUPYTER_PATH"] = str(Path(sys.prefix) / "share" / "jupyter")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the kernels fill the cores, so its threads would only spin
    os.environ["TQDM_DISABLE"] = "1"  # progress bars do not belong in a saved notebook
    (folder.staging / "notebooks").mkdir()

    def execute(notebook: Path) -> str:
        output = folder.staging / "notebooks" / notebook.name
        declared = papermill.inspect_notebook(str(notebook))
        try:
            with folder.timing(notebook.stem):
                papermill.execute_notebook(
                    str(notebook),
                    str(output),
                    {name: value for name, value in parameters.items() if name in declared},
                    kernel_name="python3",
                    kernel_manager_class=PrivateKernel,
                    shutdown_kernel="immediate",
                    extra_arguments=["--IPKernelApp.exec_lines=import gc; gc.set_threshold(100_000)"],
                    progress_bar=False,
                    request_save_on_cell_execute=False,
                )
        except papermill.PapermillExecutionError as error:
            raise ValueError(f"{notebook.stem} stopped with {error.ename}: {error.evalue}\nSee {output}.") from None
        except DeadKernelError:
            raise ValueError(f"The kernel running {notebook.stem} died. It may have run out of memory.") from None
        return notebook.stem

    # The threads only wait on kernels. The last notebooks are the slowest, so they start first.
    with ThreadPool(max(os.cpu_count() or 1, 2)) as pool:
        yield from pool.imap_unordered(execute, reversed(notebooks))
