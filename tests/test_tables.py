import bisect
import csv
import datetime
import doctest
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from course_lib import tables
from course_lib.errors import DataError
from course_lib.tables import files, read_table, workbook

CLEAN = "strain,conc µM,count\nwt,0.5,12\nmut,1.25,-3\nwt,10,1500\n"
EXPECTED = pd.read_csv(io.StringIO(CLEAN))
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(contents, *arguments, **options):
        path = tmp_path / "my assay.csv"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_table(path, *arguments, **options)

    return read


def xlsx(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def values(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


UNTIDY = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252", "mac-roman")},
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\n" + EUROPEAN,
    "title": "Plate 3\n" + CLEAN,
    "padded title": "Plate 3,,\n,,\n" + CLEAN,
    "title with commas": "Plate 3, Monday, reader B\n\n" + CLEAN,
    "title with commas over semicolons": "Plate 3, Monday, reader B\n" + EUROPEAN,
    "export details": "Reader,B\nGain,100\n\n" + CLEAN,
    "comments": "# a; b\n#made today\n" + CLEAN.replace("mut", "# a,b,c,d,e,f\nmut"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": "\n" + CLEAN.replace("\n", "\n \n,,\n"),
    "empty columns": "".join(f",{line.replace(',', ',,')},\n" for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\u00a0\n"),
    "typographic minus": CLEAN.replace("-", "−"),
    "full-width characters": CLEAN.replace("wt,0.5", "ｗｔ,０．５"),
    "thousands gap": EUROPEAN.replace("1500", "1\u202f500"),
    "thousands point": EUROPEAN.replace("1500", "1.500,0"),
    "workbook": xlsx(a=[["Plate 3"], [], list(EXPECTED), *EXPECTED.to_numpy().tolist()]),
    "workbook of text": xlsx(a=[[None, *line.split(";")] for line in EUROPEAN.splitlines()]),
}


@pytest.mark.parametrize("name", UNTIDY)
def test_untidy_files_give_the_clean_table(read, name):
    assert_frame_equal(read(UNTIDY[name]), EXPECTED)


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ("x\n1,5\n2\n0,25\n", {"x": [1.5, 2, 0.25]}),
        ("x\n1,5\n<0,5\nNA\n", {"x": [1.5, "<0,5", None]}),
        ("Lengths, day 2\n\nx\n1,5\n2,5\n", {"x": [1.5, 2.5]}),
        ("2024-01-02 run\nReader B\n\nx\n1\n2\n4\n\n3\n", {"x": [1, 2, 4, 3]}),
        ("x,y\n1,5\n2,25\n", {"x": [1, 2], "y": [5, 25]}),
        ("x\ty\n1.234\t2\n", {"x": [1.234], "y": [2]}),
        ("x;y\n1,234;0,5\n", {"x": [1.234], "y": [0.5]}),
        ("x;y\n1,5;2,5\n3,5\n4,5\n5,5\n", {"x": [1.5, 3.5, 4.5, 5.5], "y": [2.5] + [None] * 3}),
        ("a,b\n1,2\n,3\n,4\n", {"a": [1, None, None], "b": [2, 3, 4]}),
        ("x;y\n<0,5;1\n1,5;12 uM\n2;n.d.\n", {"x": ["<0,5", 1.5, 2], "y": [1, "12 uM", "n.d."]}),
        ("g,y\nwt,n.d.\nwt,2\nko,3\n", {"g": ["wt", "wt", "ko"], "y": ["n.d.", 2, 3]}),
        ('tube,note\n1,"cloudy\nrepeat"\n3,4\n', {"tube": [1, 3], "note": ["cloudy\nrepeat", 4]}),
        ("count\n1 234,5\n987,2\n", {"count": [1234.5, 987.2]}),
        ("260/280\n1,85\n2,01\n", {"260/280": [1.85, 2.01]}),
        ("x\n#N/A\n#DIV/0!\nNA\nn/a\n-\n1\n", {"x": [None] * 5 + [1]}),
        ("g,y\nNA,1\nNone,2\ncontrol,3\n", {"g": ["NA", "None", "control"], "y": [1, 2, 3]}),
        ("g,y\n#1,1\n#B,2\n", {"g": ["#1", "#B"], "y": [1, 2]}),
        ("g,y\nTotal,1\nTotal,2\n", {"g": ["Total", "Total"], "y": [1, 2]}),
        ("a,b,c\n007,SEPT2,1E5\n12,MARCH1,2310009E13\n",
         {"a": ["007", "12"], "b": ["SEPT2", "MARCH1"], "c": ["1E5", "2310009E13"]}),
        ("a,b\n1e5,1E5\n2,2.5E3\n", {"a": [1e5, 2], "b": [1e5, 2500]}),
        ("id\n12345678901234567\n", {"id": ["12345678901234567"]}),
        ("day;y\n01.02.2024;1\n", {"day": ["01.02.2024"], "y": [1]}),
        ("lost,y\nTRUE,1\nfalse,2\n", {"lost": [True, False], "y": [1, 2]}),
        ("=A1,<b>,$x$\n1,2,3\n", {"=A1": [1], "<b>": [2], "$x$": [3]}),
        (",y\n0,2\n1,3\n", {"column_1": [0, 1], "y": [2, 3]}),
        ("time,1,2\n0,4,5\n", {"time": [0], "1": [4], "2": [5]}),
        ("10 uM,20 uM\n1,2\n3,4\n", {"10 uM": [1, 3], "20 uM": [2, 4]}),
        ("# x,y\n1,2\n", {"x": [1], "y": [2]}),
        ('g,y\n"a\nb",1\n"a;b, c",2\n', {"g": ["a\nb", "a;b, c"], "y": [1, 2]}),
        ("g,y\né,1\ne\u0301,2\n", {"g": ["é", "é"], "y": [1, 2]}),
        ("T °C\n−1\n", {"T °C": [-1]}),
    ],
)  # fmt: skip
def test_cells_mean_what_was_typed(read, contents, expected):
    assert values(read(contents)) == expected


@pytest.mark.parametrize(
    ("contents", "message", "remedy", "expected"),
    [
        ("x\n1,234\n", "could be 1234 or 1.234", {"decimal": ","}, {"x": [1.234]}),
        ('x,y\n"1,234",0.5\n', "row 2", {"decimal": "."}, {"x": [1234], "y": [0.5]}),
        ("x;y\n1.234;2\n", "could be", {"decimal": ","}, {"x": [1234], "y": [2]}),
        ("x\n987\n1.234\n", "row 3", {"decimal": "."}, {"x": [987, 1.234]}),
        ("x\n0,5\n1.234\n", "row 3", {"decimal": ","}, {"x": [0.5, 1234]}),
        ("x\n0,5\n0.7\n", "has both", {"decimal": ","}, {"x": [0.5, "0.7"]}),
        ("x, mm\n1,5\n", "one number or two", {"decimal": ","}, {"x, mm": [1.5]}),
        ("x y\n1 234\n", "several numbers", {"sep": " "}, {"x": [1], "y": [234]}),
        ("x y\n1  2\n", "several numbers", {"sep": " "}, {"x": [1], "y": [2]}),
        ("1.5\n2.5\n", "looks like data", {"names": ["x"]}, {"x": [1.5, 2.5]}),
        ("<0.5\n2.5\n", "looks like data", {"names": ["x"]}, {"x": ["<0.5", 2.5]}),
        ("12 uM\n2.5\n", "looks like data", {"names": ["x"]}, {"x": ["12 uM", 2.5]}),
        ("wt,1\nko,2\n", "Row 1", {"names": ["g", "y"]}, {"g": ["wt", "ko"], "y": [1, 2]}),
        ("g,0.1\nwt,2\n", "Row 1", {"header_row": 1}, {"g": ["wt"], "0.1": [2]}),
        ("x,y\ns,1/s\n1,2\n", "units", {"skip_rows": [2]}, {"x": [1], "y": [2]}),
        ("x,y\n,mM\n1,2\n", "units", {"skip_rows": 2}, {"x": [1], "y": [2]}),
        ("Title\nx\n1\n", "heading", {"header_row": 2}, {"x": [1]}),
        ("Reader,B\nGain,9\nx,y\n1,2\n", "Row 3", {"header_row": 3}, {"x": [1], "y": [2]}),
        ("x,y,x\n1,2,3\n", "2 columns", {"names": ["a", "b", "c"], "header_row": 1},
         {"a": [1], "b": [2], "c": [3]}),
        ("g,y\na,1\nMean,1\nSD,0\n", r"\[3, 4\]", {"skip_rows": [3, 4]}, {"g": ["a"], "y": [1]}),
        ("g,y\na,1\nTotal,3\n", "summary", {"keep_summaries": True},
         {"g": ["a", "Total"], "y": [1, 3]}),
        ("g,y\na,1\nMean of a,1\n", "summary", {"skip_rows": 3}, {"g": ["a"], "y": [1]}),
        ("x\n1\n2\n4\n\n2.3333\n1.5\n", r"\[6, 7\]", {"skip_rows": [6, 7]}, {"x": [1, 2, 4]}),
        ("x,y\n1,1\n1,2\n1,4\n,7\n", "Row 5", {"skip_rows": 5}, {"x": [1] * 3, "y": [1, 2, 4]}),
        ("g,y\na,1\n\nEnd of file\n", "a note", {"skip_rows": [4]}, {"g": ["a"], "y": [1]}),
        ("x\n1\n".encode("utf-16-le"), "not text", {"encoding": "utf-16-le"}, {"x": [1]}),
        (xlsx(a=[["x"], [1]], b=[["y"], [2]]), "Several sheets", {"sheet": "b"}, {"y": [2]}),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,
)  # fmt: skip
def test_ambiguity_names_the_argument_that_settles_it(read, contents, message, remedy, expected):
    with pytest.raises(DataError, match=message) as error:
        read(contents)
    assert f"{next(iter(remedy))}=" in str(error.value)
    assert values(read(contents, **remedy)) == expected


def test_choosing_how_columns_are_read(read):
    table = read("a,b,c\n1.10,1E5,-999.0\n1.1,007,2\n", text="a", numbers=["b"], missing=-999)
    assert values(table) == {"a": ["1.10", "1.1"], "b": [1e5, 7], "c": [None, 2]}


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ("", {}, "empty"),
        ("\n \n", {}, "no rows of data"),
        ("x,y\n", {}, "no rows of data"),
        (b"\x89PNG\r\n\x1a\n\0", {}, "a picture"),
        (bytes(range(256)), {}, "not text"),
        (b"PK\x03\x04broken", {}, "damaged"),
        (b"\xd0\xcf\x11\xe0broken", {}, "password"),
        ("x,y\n1,2\n1,5,2\n", {}, "Row 3 has more cells"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", {}, "Row 2 has more cells"),
        ("x,y\n" + "1,2\n" * 500 + "1,5,2\n", {}, "Row 502 has more cells"),
        ('x,y\n1,"a\n2,b\n', {}, "left open"),
        ('x,y,note\n1,2,"\n3,4,"\n5,6,\n', {}, "left open in row 2"),
        ("g,y\n,mM\na,1\nTotal,1\n", {"skip_rows": [2]}, "Row 4 looks like a summary"),
        (CLEAN, {"sheet": "a"}, "no sheets"),
        (xlsx(a=[["x"], [1]]), {"sheet": "b"}, "no sheet 'b'"),
        (CLEAN, {"header_row": 0}, "from 1"),
        (CLEAN, {"header_row": 99}, "no rows of data"),
        (CLEAN, {"decimal": ";"}, "decimal must"),
        (CLEAN, {"sep": "tab"}, "one character"),
        (CLEAN, {"encoding": "nonsense"}, "not text in"),
        (CLEAN, {"text": ["nope"]}, "no column 'nope'"),
        (CLEAN, {"names": ["a"]}, "has 3 columns"),
        (CLEAN, {"cells": "B12"}, "two corners"),
        (CLEAN, {"cells": "F20:G30"}, "no rows of data"),
        (CLEAN, {"cells": "A2:C4", "header_row": 1}, "outside cells="),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) or len(value) > 40 else None,
)
def test_refusals_take_one_line(read, contents, options, message):
    with pytest.raises(DataError, match=f"^my assay.csv: .*{message}.*$"):
        read(contents, **options)


def test_paths_that_are_not_files(tmp_path):
    for path, message in [
        (tmp_path, "a folder"),
        (tmp_path / "absent.csv", "no such file"),
        ((tmp_path / "absent.csv").as_uri(), "web address"),
        (3, "name of a file"),
    ]:
        with pytest.raises(DataError, match=message):
            read_table(path)


def test_size_limits(read, monkeypatch):
    with pytest.raises(DataError, match="1,048,576 rows by 16,384 columns"):
        book = openpyxl.Workbook()
        book.active["A1"], book.active["XFD1048576"] = "x", 1
        book.save(stream := io.BytesIO())
        read(stream.getvalue())
    with pytest.raises(DataError, match="limit of 20,000,000 cells"):
        read("x,y\n1,2" + "," * 5000 + "\n1" * 5000)

    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(stream := io.BytesIO(xlsx(a=[["x"], [1]])), "a") as archive:
        archive.writestr("xl/padding.xml", " " * 1_000_000, zipfile.ZIP_DEFLATED)
    with pytest.raises(DataError, match="unpacks to more than the limit of 1 MB"):
        read(stream.getvalue())
    monkeypatch.setattr(files, "MAX_BYTES", 1_000_000)
    with pytest.raises(DataError, match="larger than the limit of 1 MB"):
        read("1\n" * 500_001)


def test_workbook_cells(read):
    rows = [["id", "day", "y", "lost"], ["007", datetime.date(2024, 2, 1), 1.234, True]]
    rows += [[12, None, "#DIV/0!", False], ["SEPT2", None, "<0.5", False]]
    assert values(read(xlsx(a=rows))) == {
        "id": ["007", "12", "SEPT2"],
        "day": ["2024-02-01", None, None],
        "y": [1.234, None, "<0.5"],
        "lost": [True, False, False],
    }


@pytest.mark.parametrize("as_workbook", [False, True])
def test_attrs_lead_back_to_the_rows_of_the_file(read, as_workbook):
    lines = ["", "Title", "", "row", "", "6", "7", "", "# note", "10", "11", "12", ""]
    contents = xlsx(a=[[line or None] for line in lines]) if as_workbook else "\n".join(lines)
    table = read(contents, skip_rows=[11])
    first, skipped = table.attrs["first_row"], table.attrs["skipped_rows"]
    assert (first, skipped) == (6, (2, 2, 3))
    assert [first + i + bisect.bisect_right(skipped, i) for i in table.index] == [6, 7, 10, 12]
    assert table["row"].tolist() == [6, 7, 10, 12]


@pytest.mark.parametrize(("sep", "mark"), [(",", "."), (";", ",")])
def test_surprises_late_in_a_long_file(read, sep, mark):
    rows = 400
    contents = "id|x|y\n" + "12|0.5|1.25\n" * rows + "\n# note\n007|<0.5|NA\n8|2.125|3\n"
    table = read(contents.replace("|", sep).replace(".", mark))
    assert len(table) == rows + 2
    assert values(table.tail(3)) == {
        "id": ["12", "007", "8"],
        "x": [0.5, f"<0{mark}5", 2.125],
        "y": [1.25, None, 3],
    }


@pytest.mark.parametrize("rows", [1, 400])
@pytest.mark.parametrize("extra", ["", "a;NA\n"])
def test_missing_codes_and_digits_do_not_depend_on_length(read, rows, extra):
    contents = "c;y\n" + "a;1,5\n" * rows + extra + "b;-999,90\nb;0,0000000000001234567\n"
    for code in ("-999,9", -999.9):
        assert values(read(contents, missing=code).tail(2))["y"] == [None, 1.234567e-13]


def test_text_columns_stay_as_typed_in_a_long_file(read):
    assert set(read("clone\n" + "1.10\n1.1\n" * 500, text="clone")["clone"]) == {"1.10", "1.1"}


PROPERTY = settings(
    max_examples=150,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)


@PROPERTY
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(["wt", "NA", "007", "a, b", "a;b", 'say "x"', "µ", "SEPT2"]),
            st.floats(allow_infinity=False, allow_nan=False) | st.none(),
            st.integers(-(10**9), 10**9),
        ),
        max_size=8,
    ),
    repeats=st.sampled_from([1, 1, 1, 150]),
    form=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", ",,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from([[], [["Plate 3"]], [["# note"], []], [["Gain", "100"], []]]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_round_trip(read, rows, repeats, form, encoding, ending, above, quoting):
    rows = [("control", 0.5, 1), *rows] * repeats
    writer = csv.writer(
        stream := io.StringIO(), delimiter=form[0], lineterminator=ending, quoting=quoting
    )
    writer.writerows([*above, ["label", "x µM", "n"]])
    writer.writerows([g, "" if x is None else repr(x).replace(".", form[1]), n] for g, x, n in rows)
    expected = pd.DataFrame(rows, columns=["label", "x µM", "n"]).astype({"x µM": np.float64})
    assert_frame_equal(read(stream.getvalue().encode(encoding)), expected, check_exact=True)


@PROPERTY
@given(st.lists(st.sampled_from([*'\n\n\n,,;\t "#-.10xyµ', "1,5", "NA", "Mean"]), max_size=30))
def test_any_text_gives_a_table_or_an_explanation(read, pieces):
    try:
        table = read("".join(pieces))
    except DataError as error:
        assert "\n" not in str(error)
    else:
        assert len(table) > 0 and table.columns.is_unique


def test_the_docstring_example():
    result = doctest.testmod(tables)
    assert result.attempted and not result.failed
