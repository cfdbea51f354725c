"""Users' own rules, bases and targets, named as FILE.py:NAME."""

import ast
import py_compile
import runpy
import sys
import traceback
from contextlib import suppress
from functools import lru_cache
from importlib import invalidate_caches
from pathlib import Path
from typing import Any

from ..files.storage import checksum
from ..numerics.checks import suggestion

FILES: set[str] = set()
"""The files of users' code that this process has read, so that their lines can be told from a library's."""


def is_reference(value: object) -> bool:
    return isinstance(value, str) and ".py:" in value


def absolute(reference: str) -> str:
    """The same reference, valid from any folder."""
    script, name = split(reference)
    return f"{script.resolve()}:{name}"


def split(reference: str) -> tuple[Path, str]:
    """The file, and what follows the colon."""
    stem, _, name = reference.rpartition(".py:")
    return Path(f"{stem}.py"), name


def load(reference: str) -> Any:
    """The object that a reference names. Its file runs again only if it, or a neighbour, has been edited."""
    script, name = split(reference)
    if not script.is_file():
        raise ValueError(f"There is no file {script}.")
    defined = _run(script, tuple(map(checksum, [script, *neighbours(script)])))
    if name not in defined:
        raise ValueError(f"{script} defines no {name!r}.{suggestion(name, defined)}")
    return defined[name]


def neighbours(script: Path) -> list[Path]:
    """The modules and packages in a script's folder that it imports, directly or through one another."""
    found = [script]
    for path in found:  # the list grows as it is read
        FILES.add(str(path))
        for name in _imported(path) - {__name__.partition(".")[0]}:
            modules = {*script.parent.glob(f"{name}.py"), *script.parent.glob(f"{name}/**/*.py")}
            found += modules - set(found)
    return sorted(found[1:])


def _imported(path: Path) -> set[str]:
    names = []
    for node in ast.walk(ast.parse(path.read_bytes(), str(path))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


@lru_cache(maxsize=16)
def _run(script: Path, checksums: tuple[str, ...]) -> dict[str, Any]:
    """As `python FILE.py` would, with the file's folder first on the path, and its neighbours read afresh."""
    sys.path[:] = [str(script.parent), *(entry for entry in sys.path if entry != str(script.parent))]
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") in FILES:
            del sys.modules[name]
    for neighbour in neighbours(script):  # by default, Python's cache misses an edit made within the second
        with suppress(OSError):
            py_compile.compile(str(neighbour), invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH)
    invalidate_caches()
    return runpy.run_path(str(script))


def users_traceback(error: BaseException | None) -> str:
    """The error with only the user's own lines, or nothing if it did not pass through any."""
    if error is None:
        return ""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in FILES]
    if frames or (isinstance(error, SyntaxError) and error.filename in FILES):
        return "".join([*traceback.format_list(frames), *traceback.format_exception_only(error)]).rstrip()
    return users_traceback(error.__context__)
