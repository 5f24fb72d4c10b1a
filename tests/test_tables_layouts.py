"""Sheets as labs lay them out give the same table from CSV, xlsx and ods."""

import ast
import copy
import csv
import io
import re
import zipfile
from contextlib import suppress
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

import course_lib as cl


def typed(cell):
    with suppress(ValueError):
        return float(cell)
    return cell or None


def save_xlsx(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(list(map(typed, row)))
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)


def ods_cell(cell, spans):
    if isinstance(typed(cell), float):
        kind = f'office:value-type="float" office:value="{cell}"'
    elif cell.startswith("PT"):
        kind = f'office:value-type="time" office:time-value="{cell}"'
    else:
        kind = 'office:value-type="string"' * bool(cell)
    return f"<table:table-cell {kind} {spans}><text:p>{escape(cell)}</text:p></table:table-cell>"


def save_ods(path, rows, merged=(), repeats=1):
    spans = {
        (top, left): f'table:number-rows-spanned="{bottom - top + 1}" '
        f'table:number-columns-spanned="{right - left + 1}"'
        for left, top, right, bottom in map(range_boundaries, merged)
    }
    body = "".join(
        f'<table:table-row table:number-rows-repeated="{repeats}">'
        + "".join(ods_cell(cell, spans.get((i, j), "")) for j, cell in enumerate(row or [""], 1))
        + "</table:table-row>"
        for i, row in enumerate(rows, 1)
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Sheet">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def save(folder, form, text, merged=()):
    rows = list(csv.reader(io.StringIO(text)))
    path = folder / f"assay.{form[-4:].lstrip('_.')}"
    if form == "csv":
        path.write_text(text, encoding="utf-8")
    elif form == "european_csv":
        width = max(map(len, rows))
        lines = (";".join(row + [""] * (width - len(row))) for row in rows)
        path.write_text(re.sub(r"(?<=\d)\.(?=\d)", ",", "\n".join(lines)), encoding="utf-8")
    else:
        {"xlsx": save_xlsx, "ods": save_ods}[form](path, rows, merged)
    return path


@pytest.fixture(params=["csv", "european_csv", "xlsx", "ods"])
def read(request, tmp_path):
    return lambda text, /, **options: cl.read_table(save(tmp_path, request.param, text), **options)


def values(table):
    return table.astype(object).where(table.notna(), None).to_dict("list")


def advice(read, text, argument, **options):
    """Read the file with the first value that its error suggests for an argument."""
    with pytest.raises(cl.DataError) as error:
        read(text, **options)
    value = re.search(rf'{argument}=("[^"]+"|\[.*?\]|\w+)', str(error.value))[1]
    return read(text, **options, **{argument: ast.literal_eval(value)})


KINETIC = "Time,OD\n0,0.1\n10,0.2\n20,0.4\n"
GROWTH = {"Time": [0, 10, 20], "OD": [0.1, 0.2, 0.4]}
PLATE = ",1,2,3\nA,0.1,0.2,0.3\nB,0.4,0.5,0.6\n"
WELLS = {"1": [0.1, 0.4], "2": [0.2, 0.5], "3": [0.3, 0.6]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mouse,g\n# 1,20\n# 2,\n#3,22\n", {"Mouse": ["# 1", "# 2", "#3"], "g": [20, None, 22]}),
        ("Clone,y\n#A1,n.d.\n#A2,2\n", {"Clone": ["#A1", "#A2"], "y": ["n.d.", 2]}),
        ("Clone,y\n#A1,lost\n#A2,2\n#B,3\n", {"Clone": ["#A1", "#A2", "#B"], "y": ["lost", 2, 3]}),
        ("Clone,y\nwt,1\n# ko,n.d.\n", {"Clone": ["wt", "# ko"], "y": [1, "n.d."]}),
        ("Clone,y\nwt,1\n#7,\n", {"Clone": ["wt", "#7"], "y": [1, None]}),
        ("#,g\n1,20\n# weighed late\n2,21\n", {"#": [1, 2], "g": [20, 21]}),
        ("uM,y\nnone,9\n1,7\n10,2\n", {"uM": ["none", 1, 10], "y": [9, 7, 2]}),
        ("y,uM\n9,-\n7,1\n8,-\n6,1\n", {"y": [9, 7, 8, 6], "uM": ["-", 1, "-", 1]}),
        ("id,uM,y\na,10,1\nb,None,2\nc,1,3\nd,10,4\ne,1,5\n",
         {"id": list("abcde"), "uM": [10, "None", 1, 10, 1], "y": [1, 2, 3, 4, 5]}),
        ("x,y\n1,1.5\n2,-\n3,2.5\n", {"x": [1, 2, 3], "y": [1.5, None, 2.5]}),
        ("a,b\n2.5,1\n-,2\n1.5,3\n3.5,4\n", {"a": [2.5, None, 1.5, 3.5], "b": [1, 2, 3, 4]}),
        ("a,b\n1,4\n2,5\n3,7\n,5\n", {"a": [1, 2, 3, None], "b": [4, 5, 7, 5]}),
        ("y\n1e-9\n2e-9\n4e-9\n\n3e-9\n", {"y": [1e-9, 2e-9, 4e-9, 3e-9]}),
        ("g,y\nwt,1\n,2\nko,3\n,4\n", {"g": ["wt", None, "ko", None], "y": [1, 2, 3, 4]}),
        ("g,y\nwt,1\nwt,2\n\nko,lost\nko,3\nko,4\n",
         {"g": ["wt", "wt", "ko", "ko", "ko"], "y": [1, 2, "lost", 3, 4]}),
        ("g,y\nwt,>100\nwt,<5\nko,3\n", {"g": ["wt", "wt", "ko"], "y": [">100", "<5", 3]}),
        ("well,g\nA1,wt\n\nB1,ko\nB2,-\n", {"well": ["A1", "B1", "B2"], "g": ["wt", "ko", "-"]}),
        *[(f"g,{name}\na,1\nb,2\n", {"g": ["a", "b"], name: [1, 2]})
          for name in ("53BP1 foci", "260/280", "18S", "5-HT (nM)", "600 nm", "14-3-3")],
        ("53BP1 foci\n1\n2\n", {"53BP1 foci": [1, 2]}),
        ("None,Drug\n1.5,2\n3,4\n", {"None": [1.5, 3], "Drug": [2, 4]}),
        ("Instrument,Spark\nDate,2024-01-01\nWavelength,600\n\n" + KINETIC, GROWTH),
        ("Instrument,Spark\nWavelength,600\n\nRun 7\n" + KINETIC, GROWTH),
        ("Gain,100\nFlashes,25\nWavelength,600\n\n" + KINETIC, GROWTH),
        ("Date,1/2/2024\nTime,10:32:11\nReader,B\n\n600\n\n" + KINETIC, GROWTH),
        ("g,y\nwt,1\nwt,3\nwt,2\n\nko,2\nko,7\n",
         {"g": ["wt"] * 3 + ["ko"] * 2, "y": [1, 3, 2, 2, 7]}),
        ("Reader,B\nUser,AB\n\nMode,Abs\nFilter,600,nm\n\n\n" + KINETIC, GROWTH),
        ("Reader,B\nUser,AB\n\nwell,sample,kind\nA1,wt,test\n",
         {"well": ["A1"], "sample": ["wt"], "kind": ["test"]}),
        ("n\n1 234\n12 345 678\n987\n", {"n": [1234, 12345678, 987]}),
        ("Dose,wt,,ko,\n0,1,2,3,4\n",
         {"Dose": [0], "wt #1": [1], "wt #2": [2], "ko #1": [3], "ko #2": [4]}),
        ("uM,wt,,\nvehicle,7,8,9\n1,4,5,6\n",
         {"uM": ["vehicle", 1], "wt #1": [7, 4], "wt #2": [8, 5], "wt #3": [9, 6]}),
        ("uM,y\n\nvehicle,7\n1,4\n2,3\n", {"uM": ["vehicle", 1, 2], "y": [7, 4, 3]}),
        ("x,y,\n1,2,3\n", {"x": [1], "y": [2], "column_3": [3]}),
        ("x,y,,\n1,2,ok,AB\n", {"x": [1], "y": [2], "column_3": ["ok"], "column_4": ["AB"]}),
        ("t,ratio\n14:16,1:10\n15:16,1:20\n", {"t": ["14:16", "15:16"], "ratio": ["1:10", "1:20"]}),
        ("day,y\n1900-01-01,1\n1950-01-01,2\n", {"day": ["1900-01-01", "1950-01-01"], "y": [1, 2]}),
    ],
)  # fmt: skip
def test_every_row_of_data_is_read(read, text, expected):
    assert values(read(text)) == expected


@pytest.mark.parametrize("repeats", [1, 120])
@pytest.mark.parametrize(
    "foot",
    [
        "\nResults\nMax V,0.02\nLag,4\n",
        "Results,\nMax V,0.02\n",
        "\nWell,Rate\nA1,0.02\n",
        "Well,Rate\nA1,0.02\n",
        "\nMax V,0.02\nLag,4\n",
        "\nAnalysis\n" + "".join(f"A{i},0.02\n" for i in range(9)),
        "\nEnd of run\n",
        "\n,1\nA,0.02\n",
        KINETIC,
    ],
)
def test_a_block_under_the_table_is_refused(read, foot, repeats):
    text = KINETIC + KINETIC.removeprefix("Time,OD\n") * (repeats - 1) + foot
    with pytest.raises(cl.DataError, match="cells="):
        read(text)
    table = read(text, cells=f"A1:B{3 * repeats + 1}")
    assert values(table) == {name: column * repeats for name, column in GROWTH.items()}


@pytest.mark.parametrize(
    ("text", "argument", "expected"),
    [
        (KINETIC + "\nWell,Rate\nA1,0.02\n", "cells", GROWTH),
        ("g,y\na,1\nb,2\n\n" + KINETIC, "cells", {"g": ["a", "b"], "y": [1, 2]}),
        ("g,OD\na,1\n\n" + KINETIC, "header_row", GROWTH),
        ("Instrument,Spark\nWavelength,600\n" + KINETIC, "header_row", GROWTH),
        ("Instrument,Spark\nUser,AB\nMode,Abs\n" + KINETIC, "header_row", GROWTH),
        (KINETIC + "\nResults\nMax V,0.02\n", "cells", GROWTH),
        (KINETIC + "\n10,0.2\n10,0.2\n", "skip_rows", GROWTH),
        (KINETIC.replace("OD\n", "OD\nmin,-\n"), "skip_rows", GROWTH),
        ("Instrument,Spark\nGain,6\nSample,OD\na,1\n", "header_row", {"Sample": ["a"], "OD": [1]}),
        ("Time,OD,,,\n0,0.1,,Mean,0.23\n10,0.2,,SD,0.15\n20,0.4,,,\n", "cells", GROWTH),
        ("Time,OD,,\n0,0.1,,\n10,0.2,Mean,0.23\n20,0.4,SD,0.15\n", "cells", GROWTH),
        ("Time,OD\n0,0.1,,Mean,0.23\n10,0.2\n20,0.4\n", "cells", GROWTH),
        (",,,Time,OD\nMean,0.23,,0,0.1\n,,,10,0.2\n,,,20,0.4\n", "cells", GROWTH),
        (KINETIC + "\n10,0.23\n10,0.15\n", "skip_rows", GROWTH),
        (KINETIC + "\n,0.23\n\n,0.15\n", "skip_rows", GROWTH),
        (KINETIC + "\n,3\n,0.233\n,0.153\n", "skip_rows", GROWTH),
        ("uM,wt,,\n,1,2,3\n5,7,8,9\n", "skip_rows",
         {"uM": [5], "wt #1": [7], "wt #2": [8], "wt #3": [9]}),
        ("uM,wt,,\n,R1,R2,R3\n5,7,8,9\n", "skip_rows",
         {"uM": [5], "wt #1": [7], "wt #2": [8], "wt #3": [9]}),
        ("Reader,B\n\n" + PLATE, "cells", {"column_1": ["A", "B"], **WELLS}),
        ("Plate 1\n\n" + PLATE + "\n" + PLATE, "cells", {"column_1": ["A", "B"], **WELLS}),
    ],
)  # fmt: skip
def test_the_advice_in_a_message_works(read, text, argument, expected):
    assert values(advice(read, text, argument)) == expected


def test_a_header_row_does_not_let_a_later_block_in(read):
    text = "Gain,6\n" + KINETIC + "\nWell,Rate\nA1,0.02\n"
    with pytest.raises(cl.DataError, match='Row 7 .*cells="A2:B5"'):
        read(text, header_row=2)


def test_plates(read):
    text = "Reader,B\nGain,100\n\n" + PLATE + "\n" + PLATE.replace(",1", "<>,1")
    with pytest.raises(cl.DataError, match='cells="A4:D6"'):
        read(text)
    assert values(read(text, cells="A4:D6")) == {"column_1": ["A", "B"], **WELLS}
    assert values(read(text, cells="a8:$d$10")) == {"<>": ["A", "B"], **WELLS}
    assert values(read(text, cells="B4:D6")) == WELLS
    assert values(read(text, cells="B5:D6", names=[1, 2, 3])) == WELLS
    for no_names in ("B5:D6", "A5:D6"):
        with pytest.raises(cl.DataError, match="Row 5 looks like data"):
            read(text, cells=no_names)


def test_the_source_is_recorded(read):
    text = "Run 7\n\n,x,y\n,1,2\n,2,9\n\n,3,4\n# checked\n"
    for options in ({}, {"cells": "B3:C7"}):
        table = read(text, skip_rows=5, **options)
        source = table.melt().attrs["source"]
        assert source["file"] in ("assay.csv", "assay.xlsx", "assay.ods")
        assert source["sheet"] == (None if source["file"] == "assay.csv" else "Sheet")
        assert (source["cells"], source["left_out"]) == (options.get("cells"), (1, 5, 8))
        assert copy.deepcopy(source)["left_out"] is source["left_out"]


@pytest.mark.parametrize("form", ["xlsx", "ods"])
def test_merged_cells_are_filled(tmp_path, form):
    text = "Run 7,,,\nStrain,Dose,Length,\nwt,1,2,3\n,,4,5\nko,1,6,7\n,2,8,9\n"
    path = save(tmp_path, form, text, ["A1:D1", "C2:D2", "A3:A4", "B3:B4", "A5:A6"])
    assert values(cl.read_table(path)) == {
        "Strain": ["wt", "wt", "ko", "ko"],
        "Dose": [1, 1, 1, 2],
        "Length #1": [2, 4, 6, 8],
        "Length #2": [3, 5, 7, 9],
    }


def test_ods_values_that_are_not_numbers(tmp_path):
    path = save(tmp_path, "ods", "day,lost\nDAY,LOST\n")
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for shown, kind, value in (("DAY", "date", "2024-02-01"), ("LOST", "boolean", "true")):
        stored = f'"{kind}" office:{kind}-value="{value}"><text:p>{shown}'
        parts["content.xml"] = parts["content.xml"].replace(f'"string" ><text:p>{shown}', stored)
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    assert values(cl.read_table(path)) == {"day": ["2024-02-01"], "lost": [True]}


def test_an_ods_file_that_describes_too_many_cells(tmp_path):
    save_ods(path := tmp_path / "a.ods", [["1"] * 30], repeats=1_000_000)
    with pytest.raises(cl.DataError, match="limit of 20,000,000 cells"):
        cl.read_table(path)


@pytest.mark.parametrize(
    ("name", "unit", "seconds"),
    [("Time", "minutes", 60), ("Time [s]", "seconds", 1), ("time_h", "hours", 3600)],
)
def test_typed_times(read, capsys, name, unit, seconds):
    times = ["0:00:00", "0:14:16", "n/a", "30:00:00", "-0:05:00", "0:00:01.5", "1 days 00:00:01"]
    text = f"{name},y\n" + "".join(f"{time},1\n" for time in times)
    table = read(text)
    expected = np.array([0, 856, np.nan, 108000, -300, 1.5, 86401]) / seconds
    np.testing.assert_allclose(table[name], expected)
    assert table.attrs["units"] == {name: unit} and unit in capsys.readouterr().out
    assert read(text, text=name)[name][1] == "0:14:16"


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
@pytest.mark.parametrize("style", ["h:mm:ss", "[h]:mm:ss", "mm:ss.0"])
def test_excel_times_past_24_hours(tmp_path, epoch, style):
    hours = [0, 0.25, 23.5, 24, 30, 48, 24 * 70]
    book = openpyxl.Workbook()
    book.epoch, book.active["A1"] = epoch, "Time"
    for row, time in enumerate(hours, 2):
        book.active.cell(row, 1, time / 24).number_format = style
    book.save(path := tmp_path / "a.xlsx")
    np.testing.assert_allclose(cl.read_table(path)["Time"] / 60, hours)


def test_ods_times_past_24_hours(tmp_path):
    path = save(tmp_path, "ods", "Time\nPT00H15M00S\nPT24H00M00S\nPT130H00M01.5S\n")
    np.testing.assert_allclose(cl.read_table(path)["Time"], [15, 1440, 7800.025])


def recipe(heading, **names):
    """Run the code under a heading of the manual."""
    manual = Path(__file__).parents[1].joinpath("docs/your-files.md").read_text(encoding="utf-8")
    exec(re.search(rf"## {heading}\n.*?```python\n(.*?)```", manual, re.S)[1], names)
    return names["table"]


def test_the_recipe_for_replicates(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("doses.csv").write_text("Dose,wild_type,,,Blank,ko 2,\n1,10,11,12,0,20,21\n")
    table = recipe("Replicates in columns", cl=cl)
    assert table.groupby("condition")["value"].agg(list).to_dict() == {
        "wild_type": [10, 11, 12],
        "Blank": [0],
        "ko 2": [20, 21],
    }


def test_the_recipe_for_a_plate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plate = [["", *map(str, range(1, 13))]]
    plate += [[row, *(f"{i}.{j:02}" for j in range(1, 13))] for i, row in enumerate("ABCDEFGH")]
    save_xlsx("plate.xlsx", [["Gain", "100"]] + [[]] * 9 + plate)
    table = recipe("Plates", cl=cl).set_index("well")
    assert len(table) == 96 and table.loc["C10", "value"] == 2.10
    assert pd.api.types.is_float_dtype(table["value"])
