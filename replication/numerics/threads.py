"""Keeping BLAS to one thread.

Our matrices are small, so its threads gain nothing. On a busy machine they wait on one another and can make
a fit a hundred times slower, and their number changes the rounding.
"""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded to be found)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[Any]:
    return _controller().limit(limits=1, user_api="blas")
