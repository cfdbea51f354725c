"""Where a fit draws itself: on the user's axes, or on new ones."""

from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
from matplotlib.axes import Axes

from .style import STYLE, WIDTH


@contextmanager
def styled_axes(ax: Axes | None) -> Iterator[Axes]:
    """New axes get a legend once the drawing is done."""
    with mpl.rc_context(STYLE):
        if ax is not None:
            yield ax
            return
        import matplotlib.pyplot as plt  # only here, since it chooses a window system

        _, ax = plt.subplots(figsize=(WIDTH, 3.4), layout="constrained")
        yield ax
        ax.legend()
