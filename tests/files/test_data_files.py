import json

import numpy as np
import pandas as pd
import pytest

from replication import load_fit, read_columns

VALUES = [1.5, -20.25, 3000.0, np.nan, 0.125]
CLEAN = "id,Wage,town\n1,1.5,Köln\n2,-20.25,b\n3,3000,c\n4,,d\n5,0.125,e\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace(",", "|").encode(),
        CLEAN.replace(",", ", ").encode(),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\n\n").encode(),
        CLEAN.replace("4,,", "4,.,").encode(),
        CLEAN.replace("4,,", "4,.a,").encode(),
        CLEAN.replace("4,,", "4,#N/A,").encode(),
        CLEAN.replace("3000", '"3,000.00"').encode(),
        CLEAN.replace(",b\n", ',"two\nlines, and a comma"\n').encode(),
        CLEAN.upper().encode("utf-8-sig"),
        f"Wage\n\n{CLEAN}".encode(),
        f"Wage,,\nSurvey of 2020; wave 3,,\n,,\n{CLEAN}".encode(),
        GERMAN.encode(),
        f"sep=;\n{GERMAN.replace('3000', '3.000')}".encode(),
        b"wage\n1,5\n-20,25\n3000\n\n0,125\n",
        b"\xef\xbb\xbfwage\n1.5\n-20.25\n3e3\nNA\n.125",
    ],
)
def test_files_as_people_save_them(content, tmp_path):
    (tmp_path / "data.csv").write_bytes(content)
    np.testing.assert_array_equal(read_columns(tmp_path / "data.csv", ["wage"])[0], VALUES)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("Wage", "wages"), "Did you mean 'wages'. The columns are: 'id', 'wages', 'town'"),
        (CLEAN.replace("town", "WAGE"), "2 columns are called"),
        (CLEAN.replace("3000", "$3000"), r"'\$3000' in data row 3"),
        (CLEAN.replace("1.5", "1,5"), "do not fit"),
        (CLEAN + "Source: a survey\n", "Source: a survey"),
        (GERMAN.replace("1,5", "1.5"), "not a number"),
        ("id;wage\n1;1.234\n2;12.500\n", "ambiguous: '1.234'"),
        ('id,wage\n1,"1,234"\n2,999\n', "ambiguous: '1,234'"),
        ("id,wage\n" + "".join(f"{i},{i}\n" for i in range(9)) + "Total,36\n", "total of the others"),
        ("", "empty"),
    ],
)
def test_unclear_files_name_the_cause(content, message, tmp_path):
    (tmp_path / "data.csv").write_text(content, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        read_columns(tmp_path / "data.csv", ["wage"])


def test_options_settle_what_is_unclear(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("id;Größe\n1;1.234\n", encoding="utf-16")
    with pytest.raises(ValueError, match="--encoding utf-16"):
        read_columns(path, ["größe"])
    assert read_columns(path, ["größe"], "utf-16", decimal=",")[0] == [1234]
    assert read_columns(path, ["größe"], "utf-16", decimal=".")[0] == [1.234]
    path.write_text("id;Größe\n1;2\n", encoding="cp1252")
    with pytest.raises(ValueError, match="--encoding cp1252"):
        read_columns(path, ["größe"])


@pytest.mark.parametrize("suffix", [".dta", ".parquet", ".XLSX", ".csv.gz"])
def test_other_formats(suffix, tmp_path):
    frame, path = (
        pd.DataFrame({"Wage": VALUES, "code": [1, 2, 3, 1, 2], "town": list("abcde")}),
        tmp_path / f"a{suffix}",
    )
    if suffix == ".dta":
        frame.to_stata(path, value_labels={"code": {1: "same", 2: "same", 3: "other"}})
    elif suffix == ".XLSX":
        with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
            pd.DataFrame(["A note"]).to_excel(book, sheet_name="About")
            frame.to_excel(book, sheet_name="Data", startrow=3, startcol=1)
            book.sheets["Data"]["A1"] = "Wage"
    else:
        (frame.to_parquet if suffix == ".parquet" else frame.to_csv)(path)
    np.testing.assert_array_equal(read_columns(path, ["wage", "code"]), [VALUES, frame.code])
    with pytest.raises(ValueError, match="'a' in data row 1"):
        read_columns(path, ["town"])
    path.write_bytes(b"not this format at all" * 20)
    with pytest.raises(ValueError, match=path.name):
        read_columns(path, ["wage"])


def test_two_sheets_with_the_column_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for year in (2020, 2021):
            pd.DataFrame({"wage": [year]}).to_excel(book, sheet_name=str(year))
    with pytest.raises(ValueError, match="--sheet"):
        read_columns(tmp_path / "a.xlsx", ["wage"])
    assert read_columns(tmp_path / "a.xlsx", ["wage"], sheet="2021")[0] == [2021]


def test_the_fit_command_writes_a_summary_plot_table_and_fit(command, tmp_path, rng):
    income = np.append(rng.lognormal(10, 1, 3000) * (rng.random(3000) < 0.9), np.nan)
    pd.DataFrame({"income": income, "w": rng.uniform(1, 3, 3001)}).to_stata(tmp_path / "survey.dta")
    arguments = ["fit", "survey.dta", "--column", "income", "--weights", "w", "--support", "0", "inf", "--out", "out"]
    status, output = command(*arguments)
    assert status == 0
    assert all(part in output for part in ("3,000 used, 1 dropped", "atoms      0 (", "terms kept", "deciles"))
    table, fit = pd.read_csv(tmp_path / "out" / "density.csv"), load_fit(tmp_path / "out" / "fit.json")
    np.testing.assert_allclose(table[["pdf", "cdf"]].T, [fit.pdf(table.x), fit.cdf(table.x)], rtol=1e-9, atol=1e-15)
    assert {"density.png", "density.pdf", "quantiles.csv"} < set(
        json.loads((tmp_path / "out" / "manifest.json").read_text())["files"]
    )
    assert command(*arguments[:4], "--out", "out")[0] == 2
    assert "lie outside" in command(*arguments[:4], "--support", "-inf", "-1e3")[1]


def test_a_hostile_column_name_stays_text(command, tmp_path, rng):
    name = "=<script>alert('x')</script> $\\frac{a}$ \"%_&#\" ../.."
    x = rng.random(300)
    pd.DataFrame({name: x, name + "y": np.sin(5 * x) + rng.normal(size=300)}).to_csv(tmp_path / "a.csv")
    assert command("fit", "a.csv", "--column", name)[0] == 0
    assert command("fit", "a.csv", "--column", name, "--response", name + "y")[0] == 0
    assert sorted(path.name for path in tmp_path.glob("results/*/*.png")) == ["density.png", "regression.png"]
    status, _ = command("extensions", "--only", "7", "--config", _config(tmp_path, name), "--out", "report")
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert status == 0
    assert "<script" not in page
    assert "&lt;script&gt;" in page


def test_a_wrong_column_for_notebook_07_is_refused_before_it_runs(command, tmp_path):
    status, output = command("extensions", "--set", "column=medol")
    assert status == 2
    assert "Did you mean 'meddol'" in output
    assert not list(tmp_path.iterdir())


def _config(folder, column):
    (folder / "config.yaml").write_text(json.dumps({"file": "a.csv", "column": column}))
    return "config.yaml"
