"""The Jupyter kernel in which notebooks are run."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from jupyter_client.asynchronous import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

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
        self._clients: list[AsyncKernelClient] = []
        if os.name == "posix":
            is_short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_TMPDIR
            self._sockets = tempfile.TemporaryDirectory(dir=None if is_short else "/tmp")
            self.transport, self.ip = "ipc", str(Path(self._sockets.name) / "kernel")

    @property
    def kernel_spec(self) -> KernelSpec:
        """Not looked up by name, since a user-level kernel named python3 can win over this environment's."""
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=command, env=KERNEL_ENVIRONMENT, language="python")

    def client(self, **options: Any) -> Any:
        """papermill leaves its client open on a kernel that it was lent, so `clear` must find it."""
        self._clients.append(super().client(**options))
        return self._clients[-1]

    def clear(self) -> None:
        """Forget the last notebook's names and history, and keep the libraries that it imported."""
        client = self._clients.pop()
        run_sync(client.execute_interactive)("get_ipython().reset()", silent=True)
        client.stop_channels()

    def close(self) -> None:
        if self.has_kernel:
            run_sync(self.shutdown_kernel)(now=True)
