"""What every stored format shares."""

import hashlib
import uuid
from pathlib import Path
from typing import Any


def write_atomically(path: Path, text: str) -> None:
    """A reader, or a crash, sees the old file or the new one and never half of either."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        temporary.write_text(text, encoding="utf-8")
        temporary.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_version(found: Any, current: int) -> None:
    if found not in range(1, current + 1):
        raise ValueError(
            f"its format_version is {found!r}, and this release reads up to {current}. Upgrade minimax-series."
        )
