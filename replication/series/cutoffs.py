"""The cutoff J: a number of terms, or a power of n as in Condition A(ii)."""

import math
import re
from contextlib import suppress

from ..numerics.checks import is_number, whole_number
from .bases import Basis

PAPER_CUTOFF = 200
"""§5.2."""

Cutoff = float | str

_POWER = re.compile(r"n(?:(?:\^|\*\*)\(?(\d+\.?\d*|\.\d+)(?:/([1-9]\d*))?\)?)?")
LARGEST_EXPONENT = 20
"""Past it even n = 2 has more terms than any basis takes."""


def parse_cutoff(cutoff: Cutoff) -> Cutoff:
    """A number, or a power of n in one spelling, from whatever was typed.

    >>> parse_cutoff("1e2"), parse_cutoff("N ^ 0.5")
    (100, 'n^0.5')
    """
    if isinstance(cutoff, str):
        if 0 < _exponent(power := cutoff.lower().replace(" ", "")) <= LARGEST_EXPONENT:
            return power
        with suppress(ValueError):
            cutoff = float(cutoff)
    if isinstance(cutoff, str) or not is_number(cutoff):
        raise ValueError(f"cutoff must be a number of terms or a power of n, such as 'n^0.5', not {cutoff!r}.")
    return int(cutoff) if cutoff == int(cutoff) else cutoff


def terms_for(cutoff: Cutoff, n: float, basis: Basis) -> int:
    """The number of terms J that a cutoff stands for: a number, or a power of n such as 'n^0.5' or 'n^(1/3)'."""
    argument, cutoff = f"cutoff, in the {basis.name} basis,", parse_cutoff(cutoff)
    if not isinstance(cutoff, str):
        return whole_number(argument, cutoff, 2, basis.most_terms)
    terms = max(2, whole_part(n ** _exponent(cutoff)))
    return whole_number(f"{argument} {cutoff} at n = {n:,.0f},", terms, 2, basis.most_terms)


def whole_part(power: float) -> int:
    """⌊power⌋, where a root such as 1000^(1/3) may have been rounded to just below a whole number."""
    return math.floor(power + 1e-9)


def _exponent(text: str) -> float:
    """The p of n^p, or 0 if the text is no such power."""
    power = _POWER.fullmatch(text)
    return float(power[1] or 1) / float(power[2] or 1) if power else 0
