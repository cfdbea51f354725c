"""Parameter values as people type them: 1e4, [1000, 2000] and 1000,2000 all mean what they seem to."""

import re
from typing import Any

import numpy as np

from ..numerics.checks import is_number


def text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("must be text")
    value = value.strip()
    return value[1:-1] if len(value) > 2 and value[0] == value[-1] and value[0] in "'\"" else value


def number(value: Any) -> int | float:
    """An int where the value is whole."""
    if isinstance(value, str):
        digits = text(value)
        digits = digits.replace(",", "") if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", digits) else digits
        try:
            value = int(digits) if digits.isdigit() else float(digits)
        except ValueError:
            value = None
    if not is_number(value):
        raise ValueError("must be a number, such as 200 or 1e4")
    return int(value) if value == int(value) else float(value)


def items(value: Any) -> list[Any]:
    """One value or several. In text, commas separate them, or spaces if there is no other punctuation."""
    if isinstance(value, str):
        inside = text(value)
        inside = inside[1:-1] if inside[0] + inside[-1] in ("[]", "()") else inside
        outermost = _outermost(inside)
        marks = re.finditer("," if re.search(r"[,*^:]", outermost) else r"\s+(?![\s(])", outermost)
        ends = [0, *(end for mark in marks for end in mark.span()), len(inside)]
        parts = (inside[start:stop].strip() for start, stop in zip(ends[::2], ends[1::2], strict=True))
        value = [part for part in parts if part]
    values = list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
    if not values:
        raise ValueError("must list at least one value")
    return values


def numbers(value: Any) -> list[int | float]:
    return [number(item) for item in items(value)]


def counts(value: Any) -> list[Any]:
    """Like `items`, but 10,000 and 2,500 could each be one number or two, so they are refused."""
    _refuse_separators(r"\d,0\d\d(?!\d)|^\W*\d,\d{3}(?!\d)", value)
    return items(value)


def sizes(value: Any) -> list[int | float]:
    """Sample sizes, in order. Unlike the cutoffs 12 and 500, 12,500 is as likely to be one round size as two."""
    _refuse_separators(r"(^|[\s[(])\d\d?,(250|500|750)(?!,?\d)", value)
    return sorted(map(number, counts(value)))


def _refuse_separators(pattern: str, value: Any) -> None:
    if isinstance(value, str) and re.search(pattern, value):
        raise ValueError("must be written without thousands separators (or, for two values, with a space between)")


def is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in ("", "none", "null", "~"))


def split_settings(settings: list[str]) -> dict[str, str]:
    """NAME=VALUE pairs. One string may hold several: 'replications=200 target=paper(A=1.5)'."""
    pairs = {}
    for setting in settings:
        names = list(re.finditer(r"(?:^|\s)([\w-]+)\s*=", _outermost(setting)))
        if setting[: names[0].start() if names else None].strip():
            raise ValueError(f"Cannot read the setting {setting!r}. Write NAME=VALUE, as in replications=200.")
        for name, following in zip(names, [*names[1:], None], strict=False):
            pairs[name[1]] = setting[name.end() : following.start() if following else None].strip()
    return pairs


def _outermost(value: str) -> str:
    """The text with dots for what is in brackets or quotes, so that the commas and names there are passed over."""
    enclosed = r"""\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\]|(?<![^=,\s])("[^"]*"|'[^']*')"""
    return re.sub(enclosed, lambda found: found[0][0].ljust(len(found[0]), "."), value)
