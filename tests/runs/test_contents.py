import pytest

from replication.runs import contents

BOOK = ["00_start", "01_first", "05_study", "explore", "theory/A_entropy", "theory/B_minimax"]
BOOK += ["extensions/09_ninth", "extensions/10_tenth"]


@pytest.fixture
def book(tmp_path, monkeypatch):
    for name in [*BOOK, "Untitled", "05_study-Copy1", ".ipynb_checkpoints/01_first"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.ipynb").touch()
    monkeypatch.setattr(contents, "NOTEBOOKS", tmp_path)
    return contents.notebooks()


def test_the_book_is_in_reading_order_without_a_readers_own_files(book, tmp_path):
    assert book == [tmp_path / f"{name}.ipynb" for name in BOOK]
    assert [path.stem for path in contents.notebooks("replication")] == ["01_first", "05_study"]


@pytest.mark.parametrize(
    ("only", "stems"),
    [
        (["1"], ["01_first"]),
        (["10, 05"], ["05_study", "10_tenth"]),
        (["b", "explore"], ["explore", "B_minimax"]),
        (["theory"], ["A_entropy", "B_minimax"]),
        (["09_ninth.ipynb"], ["09_ninth"]),
    ],
)
def test_notebooks_are_chosen_by_number_name_or_part(only, stems, book):
    assert [path.stem for path in contents.chosen(book, only)] == stems


def test_an_unknown_notebook_is_refused(book):
    with pytest.raises(ValueError, match="Choose from: 00_start, 01_first"):
        contents.chosen(book, ["7"])


def test_no_notebook_of_ours_is_left_out(root):
    """Ours are the ones that were given a .py source."""
    sources = {path for path in root.glob("notebooks/**/*.py") if path.read_bytes().startswith(b"# %%")}
    assert contents.notebooks() == [path.with_suffix(".ipynb") for path in contents.notebooks(suffix=".py")]
    assert set(contents.notebooks(suffix=".py")) == {path for path in sources if ".ipynb_checkpoints" not in path.parts}
