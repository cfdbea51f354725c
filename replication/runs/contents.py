"""Which notebooks there are, and the order in which they are read."""

import re
from collections.abc import Sequence
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the notebooks inside the package, and a checkout keeps them beside it.
NOTEBOOKS = _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"

PARTS = {
    "start": r"00_\w+",
    "replication": r"(?!00)\d\d_\w+",
    "explore": r"explore",
    "theory": r"theory/[A-Z]_\w+",
    "extensions": r"extensions/\d\d_\w+",
}
"""The book's parts, and the names that belong to each. A reader's Untitled or 05_mise_study-Copy1 belongs to none."""


def notebooks(*parts: str, suffix: str = ".ipynb") -> list[Path]:
    """The notebooks of these parts, or of the whole book, in reading order. The suffix ".py" gives their sources."""
    found = sorted(NOTEBOOKS.rglob(f"*{suffix}"))
    return [path for part in parts or PARTS for path in found if part_of(path) == part]


def part_of(path: Path) -> str | None:
    name = path.relative_to(NOTEBOOKS).with_suffix("").as_posix()
    return next((part for part, pattern in PARTS.items() if re.fullmatch(pattern, name)), None)


def short_name(path: Path) -> str:
    """05, A or explore."""
    return path.stem.partition("_")[0]


def make_command(path: Path) -> str:
    """The command that runs just this notebook."""
    target = {"replication": "replicate", "extensions": "extensions"}.get(part_of(path) or "", "book")
    return f"make {target} ONLY={short_name(path)}"


def chosen(among: list[Path], only: Sequence[str]) -> list[Path]:
    """Those that `only` names, as in "5", "05_mise_study", "A,B" or "theory". All of them if it names none."""
    words = " ".join(only).replace(",", " ").split()
    for word in words:
        if not any(_answers_to(path, word) for path in among):
            raise ValueError(f"No notebook here is called {word!r}. Choose from: {', '.join(p.stem for p in among)}.")
    return [path for path in among if not words or any(_answers_to(path, word) for word in words)]


def _answers_to(path: Path, word: str) -> bool:
    word = word.zfill(2) if word.isdigit() else word.lower()
    return f"{path.stem.lower()}_".startswith(f"{word}_") or word in (path.name.lower(), part_of(path))
