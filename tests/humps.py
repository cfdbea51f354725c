import numpy as np
from scipy import signal


def humps(fit, lower, upper, prominence=0.02):
    """The peaks of a fit that stand out by this share of its height."""
    density = fit.pdf(np.linspace(lower, upper, 5000))
    return len(signal.find_peaks(np.pad(density, 1), prominence=prominence * density.max())[0])
