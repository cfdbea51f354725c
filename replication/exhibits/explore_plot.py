"""The picture that the `explore` notebook redraws."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ..numerics.checks import Array
from ..series.coefficients import means_and_variances
from ..simulation.targets import Target
from .coefficient_plots import draw_selection
from .style import TRUTH, VERMILION, WIDTH, log_scale, rule_style


def selection_fit_and_mise(
    target: Target, sample: Array, fit: Any, scale: float, scales: Array, mise: Array, truncation: float
) -> Figure:
    """What a thresholded `fit` kept of the sample, how it looks, and where its `scale` lies on the MISE curve."""
    # Fixed margins and no minor ticks: the panels hold still while a slider moves, and they draw twice as fast.
    figure = Figure(figsize=(WIDTH, 4.8))
    margins = {"left": 0.1, "right": 0.98, "top": 0.88, "bottom": 0.09, "hspace": 0.5, "wspace": 0.3}
    selection, curves, risk = figure.subplot_mosaic("AA;BC", gridspec_kw=margins).values()

    terms, kept = len(fit.coefficients), fit.coefficients != 0
    theta_hat, v_hat = means_and_variances(fit.basis.sums([(sample, None)], terms)[0])
    noise = np.sqrt(v_hat.max() / len(sample))
    draw_selection(selection, theta_hat, kept, fit.threshold, target.truth(fit.basis, terms).theta, noise)
    selection.set_title(f"{kept.sum()} of {terms} terms kept")

    x = np.linspace(0, 1, 1001)
    curves.plot(x, target.pdf(x), label="target", **TRUTH)
    curves.plot(x, fit.pdf(x), color=VERMILION, linewidth=1.1, label="fit")
    curves.set(xlabel="x", ylabel="density", title=f"this sample: ISE {target.ise(fit.pdf):.4f}")

    here = np.interp(scale, scales, mise)
    risk.plot(scales, mise, color=VERMILION)
    risk.plot(scale, here, "o", color=VERMILION, markersize=7)
    risk.axhline(truncation, linestyle=":", color=rule_style("truncation")["color"], label="truncation")
    risk.set(xlabel="multiple of the paper's λ", ylabel="MISE", title=f"many samples: MISE {here:.4f}")
    log_scale(risk, "y")
    risk.set_ylim(10 ** np.floor(np.log10(risk.get_ylim()[0])), 10 ** np.ceil(np.log10(risk.get_ylim()[1])))
    for axis in (selection.xaxis, selection.yaxis, risk.yaxis):
        axis.set_minor_locator(NullLocator())
    return figure
