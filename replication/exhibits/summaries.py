"""Fits in a few lines of text."""

import numpy as np

from ..applied.density.distribution import SeriesDensity
from ..applied.regression.fitting import SeriesRegression

MOST_LISTED = 8


class Summary(str):
    """Text that a notebook or prompt shows as it is, without quotes."""

    def __repr__(self) -> str:
        return str(self)


def describe(fit: SeriesDensity | SeriesRegression) -> Summary:
    lines = {}
    if fit.source is not None:
        lines["rows"] = f"{fit.source.rows:,} used, {fit.source.dropped:,} dropped"
        if fit.source.effective_rows is not None:
            lines["weights"] = f"sampling weights, worth {fit.source.effective_rows:,.0f} equal rows"
    lower, upper = fit.support()
    digits = int(np.clip(4 + np.log10(max(-lower, upper) / (upper - lower)), 6, 17))
    lines["support"] = f"[{lower:.{digits}g}, {upper:.{digits}g}]"
    if fit.scale.stretches:
        centres = ", ".join(f"{centre:.{digits - 2}g}" for centre, _ in fit.scale.stretches)
        lines["scale"] = f"stretched by asinh about {centres}"
    lines |= _density_lines(fit, digits) if isinstance(fit, SeriesDensity) else _regression_lines(fit)
    kind = "Density" if isinstance(fit, SeriesDensity) else "Regression (our extension)"
    title = f"{kind}: {fit.basis.name} series" + (f", rule {fit.rule}" if fit.rule else "")
    return Summary("\n".join([title, *(f"  {name:<11}{text}" for name, text in lines.items())]))


def _density_lines(fit: SeriesDensity, digits: int) -> dict[str, str]:
    lines = {"atoms": _listed([f"{value:.{digits}g} ({100 * mass:.3g}%)" for value, mass in fit.atoms.items()])}
    if fit.source is not None and fit.source.heaps:
        lines["heaping"] = f"heaped or rounded on {fit.source.heaps:,} values, each smoothed over its cell"
    size = np.abs(fit.coefficients)
    if fit.rule == "adaptive" and fit.source is not None:
        # Shrinkage leaves no term exactly zero, so count those that matter next to the noise.
        kept = np.count_nonzero(size > 0.5 / np.sqrt(fit.source.effective_rows or fit.source.rows))
        lines["terms kept"] = f"{kept:,} of {len(size):,}, the rest shrunk nearly to zero"
    else:
        lines["terms kept"] = f"{np.count_nonzero(size):,} of {len(size):,}"
    if fit.threshold is not None:
        lines["threshold"] = f"{fit.threshold:.4g}"
    lines["shift"] = f"{fit.shift:.3g}"
    lines["deciles"] = ", ".join(_rounded(value, digits - 2) for value in fit.ppf(np.arange(1, 10) / 10))
    return lines


def _regression_lines(fit: SeriesRegression) -> dict[str, str]:
    indices = _listed([str(index) for index in fit.selected])
    return {
        "terms kept": f"{len(fit.selected):,} of {len(fit.coefficients):,} by the LASSO: {indices}",
        "residual": f"standard deviation {fit.residual_sd:.4g}, R² {fit.r_squared:.3f}",
    }


def _rounded(value: float, digits: int) -> str:
    """Significant digits, but 25130 rather than 2.513e+04."""
    return f"{float(f'{value:.{digits}g}'):.{max(digits, 12)}g}"


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - MOST_LISTED:,} more" if len(items) > MOST_LISTED else ""
    return ", ".join(items[:MOST_LISTED]) + more or "none"
