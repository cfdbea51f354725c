"""Finding named columns in the first rows of a table, past any title and whatever the letter case."""

from collections.abc import Sequence

from ..numerics.checks import suggestion

HEAD_ROWS = 50
MOST_LISTED = 60


def _key(name: str) -> str:
    return " ".join(name.split()).casefold()


def header_score(row: Sequence[str], names: list[str]) -> tuple[int, int]:
    """The header is the row with most of the names, and then with most words: a title has few, and data have digits."""
    words = sum(any(character.isalpha() for character in cell) for cell in row)
    return len({*map(_key, names)} & {*map(_key, row)}), words


def positions(header: Sequence[str], names: list[str]) -> list[int]:
    found = []
    for name in names:
        places = [i for i, cell in enumerate(header) if cell == name]
        places = places or [i for i, cell in enumerate(header) if _key(cell) == _key(name)]
        if len(places) > 1:
            raise ValueError(f"{len(places)} columns are called {name!r}. Rename all but one.")
        if not places:
            columns = [cell.strip() for cell in header if cell.strip()]
            listed = ", ".join(repr(cell[:60]) for cell in columns[:MOST_LISTED]) + ", …" * (len(columns) > MOST_LISTED)
            hint = " The file is not UTF-8: try --encoding cp1252." if "\ufffd" in listed else ""
            raise ValueError(
                f"There is no column {name!r}.{suggestion(name, columns)} The columns are: {listed}.{hint}"
            )
        found += places
    return found
