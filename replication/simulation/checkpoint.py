"""Finished blocks on disk, so that an interrupted study resumes. SQLite makes each save atomic."""

import json
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..numerics.checks import Array
from .design import Block

FORMAT_VERSION = 1
SECONDS_BETWEEN_COMMITS = 0.5


class Checkpoint:
    def __init__(self, path: Path, design: dict, first_result: Array) -> None:
        """`first_result` tells apart the studies that names cannot, such as two versions of a user's rule."""
        path.parent.mkdir(parents=True, exist_ok=True)
        identity = json.dumps({"format_version": FORMAT_VERSION, **design})
        try:
            self.database = sqlite3.connect(path, timeout=60)
            if not self.database.execute("SELECT name FROM sqlite_master").fetchone():
                self.database.execute("BEGIN")
                self.database.execute("CREATE TABLE study (identity, first_result)")
                self.database.execute("CREATE TABLE blocks (n, start, stop, results, PRIMARY KEY (n, start, stop))")
                self.database.execute("INSERT INTO study VALUES (?, ?)", (identity, _bytes(first_result)))
                self.database.commit()
            stored, result = self.database.execute("SELECT identity, first_result FROM study").fetchone()
        except sqlite3.Error as error:
            raise ValueError(f"checkpoint {path} cannot be used ({error}). Name a new file.") from None
        if stored != identity or not np.allclose(_array(result), first_result.ravel(), rtol=1e-6, equal_nan=True):
            self.database.close()
            raise ValueError(f"checkpoint {path} belongs to another study. Name a new file, or delete that one.")
        self.last_commit = time.monotonic()

    def saved(self) -> Iterator[tuple[Block, Array]]:
        for n, start, stop, results in self.database.execute("SELECT * FROM blocks"):
            yield Block(n, start, stop), _array(results)

    def save(self, block: Block, results: Array) -> None:
        self.database.execute("INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?)", (*block, _bytes(results)))
        if time.monotonic() - self.last_commit > SECONDS_BETWEEN_COMMITS:
            self.database.commit()
            self.last_commit = time.monotonic()

    def close(self) -> None:
        self.database.commit()
        self.database.close()


def _bytes(values: Array) -> bytes:
    return values.astype("<f8").tobytes()


def _array(stored: bytes) -> Array:
    return np.frombuffer(stored, "<f8")
