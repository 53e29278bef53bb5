"""Every way of saving one table gives that table."""

import bz2
import gzip
import lzma
import zipfile
from datetime import UTC, datetime
from io import BytesIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file

from harness.data.catalog import expand
from harness.data.columns.kinds import Describer
from harness.data.load import load_dataset
from harness.data.readers import delimited, layout
from harness.data.readers import formats as files
from harness.data.readers.frames import save_frame
from harness.errors import HarnessError
from harness.runtime import table
from harness.runtime.values import numbers
from harness.spec.dataset import DatasetSpec

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "größe": RNG.lognormal(7, 1, 40).round(2),
        "city": RNG.choice(["Köln", "New York", "Paris, TX"], 40),
        "fraud": np.where(np.arange(40) % 5 == 2, "yes", "no"),
        "rate": np.where(np.arange(40) % 9 == 4, np.nan, RNG.random(40).round(4)),
    }
)
X = np.column_stack([FRAME["größe"], FRAME["rate"], FRAME["city"].astype("category").cat.codes])
Y = (FRAME["fraud"] == "yes").to_numpy()


def csv(frame=FRAME, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def saved(write, **options):
    file = BytesIO()
    write(file, **options)
    return file.getvalue()


def zipped(**members):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


def open_document():
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p>'
        number = "" if np.isnan(value) else f' office:value-type="float" office:value="{value}"'
        return f"<table:table-cell{number}>"

    rows = "".join(
        f"<table:table-row>{''.join(cell(value) + '</table:table-cell>' for value in row)}"
        "</table:table-row>"
        for row in [FRAME.columns, *FRAME.to_numpy()]
    )
    return zipped(
        **{
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="Data">{rows}</table:table>',
        }
    )


def load(folder, content, target="fraud", **options):
    path = folder / "claims.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    (spec,) = expand(DatasetSpec(path=path, target=target, **options))
    return load_dataset(spec, seed=0, group_copies=True)


def column(folder, values, **options):
    """The one feature of a file with these cells."""
    rows = "".join(f"{value};{'ab'[at % 2]}\n" for at, value in enumerate(values))
    return load(folder, f"x;y\n{rows}", "y", **options)


HEADER, BODY = csv().split("\n", 1)
FORMS = {
    "plain": csv(),
    "tabs": csv(sep="\t"),
    "pipes": csv(sep="|"),
    "decimal commas": csv(sep=";", decimal=","),
    "quoted decimal commas": csv(decimal=","),
    "all quoted": csv(quoting=1),
    "windows": csv(lineterminator="\r\n").encode("cp1252"),
    "old mac": csv(lineterminator="\r"),
    "byte-order mark": csv().encode("utf-8-sig"),
    "utf-16": csv(sep="\t").encode("utf-16"),
    "title": "Claims, by fraud\nfraud\n\n" + csv(),
    "separator hint": "sep=;\n" + csv(sep=";"),
    "footer": csv() + "\nExported by the claims desk\n",
    "totals": csv() + "Total,,8,19.5\n",
    "utf-16 without a mark": csv().encode("utf-16-le"),
    "combining accents": csv().replace("Köln", "Ko\u0308ln", 1),
    "empty rows": csv().replace("\n", "\n\n,,,\n"),
    "trailing separators": csv().replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "header again": HEADER + "\n" + BODY.replace("\n", f"\n{HEADER}\n", 1),
    "spaces": csv(sep=";").replace(";", " ; "),
    "header case": HEADER.upper() + "\n" + BODY,
    "label case": csv().replace(",yes,", ",YES,", 2),
    "labels with a full stop": csv().replace(",yes,", ",yes.,", 2).replace(",no,", ",no.,", 9),
    "padded with NUL": csv().replace("Köln", "Köln\0", 1),
    "question marks": csv(na_rep="?"),
    "NULL": csv(na_rep="NULL"),
    "class None": csv().replace(",no,", ",None,"),
    "class NA": csv().replace(",yes,", ",NA,"),
    "labels 1 and 2": csv().replace(",no,", ",1,").replace(",yes,", ",2.0,"),
    "quoted labels": csv().replace(",no,", ",'-1',").replace(",yes,", ",'1',"),
    "saved index": csv(index=True),
    "row names": csv(index=True, index_label=False),
    "gzip": gzip.compress(csv().encode()),
    "bzip2": bz2.compress(csv().encode()),
    "xz": lzma.compress(csv().encode()),
    "zip": zipped(claims=csv()),
    "excel": saved(FRAME.to_excel, index=False),
    "excel with margins": saved(FRAME.to_excel, index=False, startrow=3, startcol=2),
    "open document": open_document(),
    "stata": saved(
        FRAME.set_axis(["size", *FRAME.columns[1:]], axis=1).to_stata,
        write_index=False,
        version=118,
    ),
    "parquet": saved(FRAME.to_parquet),
    "parquet with an index": saved(FRAME.set_axis(RNG.random(40)).to_parquet),
}


@pytest.mark.parametrize("form", FORMS)
def test_form_gives_the_clean_table(tmp_path, form):
    dataset = load(tmp_path, FORMS[form])
    np.testing.assert_array_equal(dataset.X, X)
    np.testing.assert_array_equal(dataset.y, Y)
    assert dataset.n_numeric == 2


@pytest.mark.parametrize("target", [2, -2])
@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": " ", "na_rep": "?"}])
def test_position_reads_a_file_without_a_header(tmp_path, target, options):
    np.testing.assert_array_equal(load(tmp_path, csv(header=False, **options), target).X, X)


def test_read_options_settle_the_dialect(tmp_path):
    content = csv(sep="~").replace("fraud", "обман").encode("cp1251", "replace")
    dataset = load(tmp_path, content, "обман", read={"delimiter": "~", "encoding": "cp1251"})
    np.testing.assert_array_equal(dataset.X, X)
    np.testing.assert_array_equal(load(tmp_path, csv(), 2, read={"header": True}).X, X)


def test_sheet_is_the_one_with_the_target_unless_named(tmp_path):
    file = BytesIO()
    with pd.ExcelWriter(file) as book:
        pd.DataFrame({"about": ["claims"]}).to_excel(book, sheet_name="Notes")
        FRAME[:20].to_excel(book, sheet_name="Sample", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False)
    dataset = load(tmp_path, file.getvalue())
    assert len(dataset.y) == 40
    assert '"Data", and not "Sample"' in dataset.notices[0]
    assert len(load(tmp_path, file.getvalue(), read={"sheet": "sample"}).y) == 20


@pytest.mark.parametrize(
    ("content", "target", "message"),
    [
        ("", "fraud", "empty"),
        (HEADER, "fraud", "no rows below the header"),
        (csv(), "frau", 'Did you mean "fraud"'),
        (csv(), 2, r"line 1, .*read\.header"),
        (csv(), 9, "position from 0 to 3"),
        (csv(header=False), "fraud", "give the target's position"),
        (csv(), "größe", "continuous"),
        (csv().replace(",yes,", ",no,"), "fraud", "single class"),
        (csv() + "1,a,no,2,3\n", "fraud", "line 42 has 5 cells"),
        (csv() + "1,a\n", "fraud", "line 42 has 2 cells"),
        (csv() + '1,"a\n3,b,no,4\n', "fraud", "line 42 opens a quote"),
        (csv() + "lots,a,no,2\n", "fraud", r'line 42, column "größe": "lots".*read\.missing'),
        (csv().replace("city", "fraud"), "fraud", "heads two columns"),
        (gzip.compress(csv().encode())[:-30], "fraud", "cannot be read"),
        (saved(FRAME.to_parquet)[:-30], "fraud", "cannot be read"),
        (zipped(a=csv(), b=csv()), "fraud", "holds 2 files"),
        (b"\xd0\xcf\x11\xe0 damaged", "fraud", "cannot be read"),
        (bytes(range(256)) * 9 + bytes(99), "fraud", "table"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_file_gets_its_cause(tmp_path, content, target, message):
    with pytest.raises(HarnessError, match=rf"^claims\.csv: .*{message}"):
        load(tmp_path, content, target)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    for content in ("0" * 20_000, gzip.compress(bytes(20_000)), zipped(a="0" * 20_000)):
        with pytest.raises(HarnessError, match="limit"):
            load(tmp_path, content)
    monkeypatch.setattr(table, "MAX_CELLS", 100)
    with pytest.raises(HarnessError, match="40 rows of 4 columns"):
        load(tmp_path, FORMS["parquet"])


@pytest.mark.parametrize(
    ("cells", "read", "expected"),
    [
        (["$1,234.50", "($2.00)", "-$3"], {}, [1234.5, -2, -3]),
        (["1.234,5 €", "−2 €", "1 000 €"], {}, [1234.5, -2, 1000]),
        (["7%", "12.3 %", "0%"], {}, [0.07, 0.123, 0]),
        (["1.234", "2.5"], {}, [1.234, 2.5]),
        (["1,234", "950"], {"decimal": "."}, [1234, 950]),
        (["1,234", "950"], {"decimal": ","}, [1.234, 950]),
        (["1", "-", "#DIV/0!", "inf"], {}, [1, np.nan, np.nan, np.nan]),
        (["1", "-999", "refused"], {"missing": [-999, "refused"]}, [1, np.nan, np.nan]),
        (["1970-01-02", "1970-01-01T02:00+01:00"], {}, [86400, 3600]),
        (["02/01/1970", "13/01/70 00:01"], {}, [86400, 12 * 86400 + 60]),
        (["01/02/1970", "1/13/1970 1:00 PM"], {}, [86400, 12 * 86400 + 13 * 3600]),
        (["02.01.1970", "03.01.1970"], {}, [86400, 2 * 86400]),
        (["02/01/1970", "01/01/1970"], {"day_first": False}, [31 * 86400, 0]),
        (["2 Jan 1970", "January 3, 1970"], {}, [86400, 2 * 86400]),
        (["00:01", "1:00:00"], {}, [60, 3600]),
        (["12:00 AM", "12:01 pm", "11:00PM"], {}, [0, 43260, 82800]),
        (
            ["Feb-1970", "Mar-70", "Dec-69", "01/1970", "1970-Feb"],
            {},
            np.array([31, 59, -31, 0, 31]) * 86400,
        ),
        (["01JAN68", "Fri, 13/01/1970"], {}, [-731 * 86400, 12 * 86400]),
        (["72.315 kg", "0.5kg", "-3 KG", "n/a", "8"], {}, [72.315, 0.5, -3, np.nan, 8]),
        (["1 day", "2 days", "30 days"], {}, [1, 2, 30]),
        (["1,5 m²", "1.200,5 m²", "3 m²"], {}, [1.5, 1200.5, 3]),
    ],
)
def test_written_values(tmp_path, cells, read, expected):
    np.testing.assert_array_equal(column(tmp_path, cells, read=read).X[:, 0], expected)


@pytest.mark.parametrize(
    ("cells", "option"),
    [
        (["1,234", "950"], "read.decimal"),
        (["1.200", "950"], "read.decimal"),
        (["01/02/2024", "03/04/2024"], "read.day_first"),
        (["01/13/2024", "13/01/2024"], "read.day_first"),
        (["3.5 lb"] + [f"{at}.5 kg" for at in range(30)], "number in kg"),
        (["unknown"] * 90 + [*range(30)], "read.missing"),
    ],
)
def test_ambiguous_values_name_the_cell_and_the_option(tmp_path, cells, option):
    with pytest.raises(HarnessError, match=f'line 2, column "x": "{cells[0]}".*{option}'):
        column(tmp_path, cells)


@pytest.mark.parametrize(
    "cells",
    [
        [*range(100, 400), "V29", "E879"],
        ["401.9", "V58.61", "E878.1", *(f"{at}.1" for at in range(200, 250))],
        [*range(85000, 85100), "85123A", "85099B"],
        ["12A", "14A", "3A", "9A"],
        ["1st", "2nd", *(f"{at}th" for at in range(4, 40))],
        [*(f"{at} years" for at in range(2, 25)), *(f"{at} months" for at in range(2, 9))],
        ["Mon 10:30", "Tue 10:30", "Wed 9:15"],
        ["2", "3", "4", "5more"] * 2,
        ["950", "1.2k", "3k", "4.5k"],
        ["Market-11", "Decoy-12", "Mayor 2011"],
    ],
    ids=lambda cells: str(cells[-1]),
)
def test_codes_are_categories(tmp_path, cells):
    dataset = column(tmp_path, cells, keep="x")
    assert (dataset.n_numeric, len(np.unique(dataset.X))) == (0, len(set(cells)))


@pytest.mark.parametrize("delimiter", "\t,;|")
@pytest.mark.parametrize("remarks", [['"see 2', 'pipe 3"'], ['"never closed', "x"]])
def test_a_stray_quote_swallows_no_rows(tmp_path, delimiter, remarks):
    frame = FRAME.assign(city="Rome", remark="none")
    lines = csv(frame, sep=delimiter).splitlines()
    for at, remark in zip((5, 30), remarks, strict=True):
        lines[at] = lines[at].replace("none", remark)
    np.testing.assert_array_equal(load(tmp_path, "\n".join(lines)).X[:, :2], X[:, :2])


@pytest.mark.parametrize("delimiter", "\t,")
def test_a_quoted_cell_may_have_several_lines(tmp_path, delimiter):
    frame = FRAME.assign(remark=["none"] * 39 + ["Thanks\nto Al, Bo, Cy, Di, and Ed"])
    np.testing.assert_array_equal(load(tmp_path, csv(frame, sep=delimiter)).X[:, :2], X[:, :2])


@pytest.mark.parametrize("write", ["write_dta", "write_sav", "write_xport"])
def test_statistics_packages(tmp_path, write):
    days = pd.to_datetime(np.arange(40) % 3, unit="D")
    frame = pd.DataFrame({"age": X[:, 0], "rate": X[:, 1], "day": days, "fraud": Y.astype(int)})
    labels = {"fraud": {0: "no", 1: "yes"}, "age": {99: "refused"}}
    options = {} if write == "write_xport" else {"variable_value_labels": labels}
    getattr(pyreadstat, write)(frame, tmp_path / "saved", **options)
    content = (tmp_path / "saved").read_bytes()
    dataset = load(tmp_path, content)
    np.testing.assert_array_equal(dataset.X, np.c_[X[:, :2], np.arange(40) % 3 * 86400])
    np.testing.assert_array_equal(dataset.y, Y)
    assert dataset.positive == ("yes" if options else "1")
    with pytest.raises(HarnessError, match="cannot be read"):
        load(tmp_path, content[:200])


@pytest.mark.parametrize("target", [None, 0, "label"])
@pytest.mark.parametrize("options", [{"zero_based": False}, {"comment": "Claims"}])
def test_libsvm(tmp_path, target, options):
    dense = np.nan_to_num(X) * (np.arange(40) % 7 > 0)[:, None]
    dataset = load(
        tmp_path, saved(lambda f: dump_svmlight_file(dense, Y * 2 - 1, f, **options)), target
    )
    np.testing.assert_allclose(dataset.X, dense, rtol=1e-15)
    np.testing.assert_array_equal(dataset.y, Y)


def test_old_parquet_timestamps_reach_the_year_9999(tmp_path):
    ends = np.array(["9999-12-31", "2024-01-01"], "datetime64[s]")
    stored = pa.table({"end": ends, "fraud": [0, 1]})
    content = saved(lambda f: pq.write_table(stored, f, use_deprecated_int96_timestamps=True))
    assert load(tmp_path, content).X[:, 0].tolist() == ends.astype(int).tolist()


def test_labels_in_another_order_than_their_rows_are_refused():
    shuffled, y = FRAME.drop(columns="fraud").sample(frac=1, random_state=0), FRAME["fraud"]
    with pytest.raises(HarnessError, match=r"y\.loc\[X\.index\]"):
        save_frame(shuffled, y)
    aligned = y.loc[shuffled.index]
    assert save_frame(shuffled, aligned) == save_frame(shuffled, aligned.to_frame())
    assert save_frame(shuffled[20:], aligned[20:].reset_index(drop=True))[1] == "fraud"


def test_other_columns_settle_the_decimal_mark(tmp_path):
    dataset = load(tmp_path, "a;b;y\n1.200;0,5;0\n3.400;1,25;1\n", "y")
    assert dataset.X.tolist() == [[1200, 0.5], [3400, 1.25]]


def test_declared_kinds(tmp_path):
    doors = ["2", "10", "more", "more"]
    assert column(tmp_path, doors).X[:, 0].tolist() == [1, 0, 2, 2]
    np.testing.assert_array_equal(column(tmp_path, doors, numeric="x").X[1:3, 0], [10, np.nan])
    assert column(tmp_path, [10, 9, "09"], categorical="x").X[:, 0].tolist() == [1, 0, 0]
    regions = ["NA", "EU", "?"]
    assert "keep them apart" in column(tmp_path, regions).notices[0]
    np.testing.assert_array_equal(column(tmp_path, regions, categorical="x").X.T, [[1, 0, np.nan]])


def test_dates_among_words_are_dates_if_listed_as_numeric(tmp_path):
    dataset = column(tmp_path, ["never", "never", "1970-01-02"], numeric="x")
    np.testing.assert_array_equal(dataset.X[:, 0], [np.nan, np.nan, 86400])


def test_new_rows_keep_to_the_dates_and_units_of_training(tmp_path):
    rows = pd.DataFrame(
        {"day": ["1970-01-02", "1970-01-03", "1970-01-05"], "mass": ["1.5 kg", "2 kg", "7 kg"]}
    )
    schema = load(tmp_path, csv(rows.assign(fraud=[0, 1, 0]))).known_schema
    assert schema.read(schema.locate(rows[:1].assign(day="01.02.1970"))).X.tolist() == [
        [31 * 86400, 1.5]
    ]
    for change in ({"day": 19700102}, {"day": "01/02/1970"}, {"mass": "3 lb"}):
        with pytest.raises(HarnessError, match=f'column "{next(iter(change))}"'):
            schema.read(schema.locate(rows.assign(**change)))


def test_a_lone_sign_is_read_as_utf_8(tmp_path):
    assert column(tmp_path, [*[7, 8] * 50, "−88"]).X[-1, 0] == -88


def test_levels_that_differ_in_case_are_pointed_out(tmp_path):
    assert '"Rome", "rome" are separate' in column(tmp_path, ["Rome", "rome"]).notices[0]


def test_addresses_are_not_numbers(tmp_path):
    addresses = [".".join(map(str, parts)) for parts in RNG.integers(1, 256, (200, 4))]
    assert column(tmp_path, addresses, keep="x").n_numeric == 0


def test_rows_without_a_label_are_left_out_and_counted(tmp_path):
    dataset = load(tmp_path, "x,y\n1.5,0\n2.5,\n3.5,1\n4.5,NA\n5.5,0\nmean,\n", "y")
    assert dataset.source_rows.tolist() == [0, 2, 4]
    assert dataset.notices == ("Left out 3 rows without a label, starting at line 3.",)


@pytest.mark.parametrize(
    ("labels", "positive", "classes", "y"),
    [
        ("b a a", None, ("a", "b"), [1, 0, 0]),
        ("b b a", None, ("b", "a"), [0, 0, 1]),
        ("1 0", None, ("0", "1"), [1, 0]),
        ("True False False", False, ("True", "False"), [0, 1, 1]),
        ("10 9 2", None, ("2", "9", "10"), [2, 1, 0]),
        ("a b c", "B", ("rest", "b"), [0, 1, 0]),
    ],
)
def test_classes(tmp_path, labels, positive, classes, y):
    rows = "".join(f"{at}.5,{label}\n" for at, label in enumerate(labels.split()))
    dataset = load(tmp_path, f"x,y\n{rows}", "y", positive=positive)
    assert (dataset.classes, dataset.y.tolist()) == (classes, y)


QUICK = settings(derandomize=True, deadline=None, database=None, max_examples=120)
PIECES = [
    *"01,;.\"' -%e\t\n?",
    "1,5",
    "2.5",
    "1/2/2020",
    "99/99/99",
    "NA",
    "inf",
    "1e999",
    "€",
    "y",
]
CELLS = st.lists(st.sampled_from(PIECES), max_size=3).map("".join) | st.text(max_size=3)


@QUICK
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=8))
def test_numbers_are_exact(tmp_path_factory, values):
    assert column(tmp_path_factory.getbasetemp(), values).X[:, 0].tolist() == values


@QUICK
@given(
    st.lists(st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)), min_size=2, max_size=4),
    st.sampled_from(
        [
            "%Y-%m-%dT%H:%M:%S.%fZ",
            "%m/%d/%Y %I:%M:%S %p",
            "%a, %d %b %Y %H:%M:%S +0130",
            "%B %d, %Y %I:%M%p",
            "%b-%Y",
        ]
    ),
)
def test_dates_agree_with_strptime(tmp_path_factory, instants, form):
    cells = [instant.strftime(form) for instant in instants]
    read = [datetime.strptime(cell, form.replace("+0130", "%z")) for cell in cells]
    expected = [instant.replace(tzinfo=instant.tzinfo or UTC).timestamp() for instant in read]
    dataset = column(tmp_path_factory.getbasetemp(), cells, read={"day_first": False}, keep="x")
    np.testing.assert_allclose(dataset.X[:, 0], expected, rtol=0, atol=1e-6)


ODD_LINES = [
    "",
    ",,",
    "a,b,y",
    "note",
    '1,"x\ny",0',
    '"1\n\n",x,"0\n"',
    '1, "x",0',
    ' "1",x,0',
    "1,x,0,",
    '1,"x,""",0',
]


@QUICK
@given(
    st.sampled_from(["", "Title\n\n"]),
    st.lists(st.sampled_from(ODD_LINES + ["2,z,1"] * 20), max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_reading_at_once_changes_nothing(title, lines, ending):
    text = "\n".join([f"{title}a,b,y", *["1.5,x,0"] * layout.HEAD, *lines, ""]).replace(
        "\n", ending
    )
    spec = DatasetSpec(path="t.csv", target="y")
    by_line = layout.read_layout("t", delimited._records("t", text.encode(), ","), spec, "line")
    at_once = delimited.read_delimited("t", text.encode(), spec)
    assert at_once.notices == by_line.notices
    assert [c.to_pylist() for c in at_once.columns] == [c.to_pylist() for c in by_line.columns]
    np.testing.assert_array_equal(at_once.rows, by_line.rows)


@QUICK
@given(st.lists(st.tuples(st.floats(-1e9, 1e9), st.integers(0, 2**31), st.booleans()), max_size=9))
def test_decimal_commas_and_iso_dates_equal_what_was_saved(rows):
    amounts, seconds, is_blank = map(np.array, zip((0.5, 1, False), *rows, strict=True))
    when = pd.Series(pd.to_datetime(seconds, unit="s")).mask(is_blank)
    saved = pd.DataFrame({"a": np.where(is_blank, np.nan, amounts), "t": when, "d": when.dt.date})
    text = saved.assign(y=0).to_csv(sep=";", decimal=",", index=False).encode()
    table = delimited.read_delimited("t", text, spec := DatasetSpec(path="t.csv", target="y"))
    found = [numbers(table, at, Describer(table, spec.read).describe(at), ()) for at in range(3)]
    expected = np.where(is_blank, np.nan, [amounts, seconds, seconds - seconds % 86_400])
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("end", ["x\n" + "1,0,z\n" * 3, "x", "x\n", "x\r\n", 'x""', 'x\ny""', ""])
def test_a_quote_left_open_far_down_is_named(end):
    text = "a,y,b\n" + '1,0,"x\ny"\n' * layout.HEAD + '1,0,"' + end
    with pytest.raises(HarnessError, match="line 202 opens a quote"):
        delimited.read_delimited("t", text.encode(), DatasetSpec(path="t.csv", target="y"))


@QUICK
@given(
    st.sampled_from(["a,b,y\n", "", "@relation r\n@attribute a real\n@attribute y {0,1}\n@data\n"]),
    st.lists(st.tuples(CELLS, CELLS, st.sampled_from("01")), max_size=6),
    st.sampled_from([{}, {"groups": 0}, {"time": 0}, {"folds": 0}, {"numeric": 0}]),
)
def test_no_table_crashes_the_readers(tmp_path_factory, start, rows, options):
    text = start + "\n".join(",".join(row[start.startswith("@") :]) for row in rows)
    try:
        dataset = load(tmp_path_factory.getbasetemp(), text, "y" if start else -1, **options)
    except HarnessError as error:
        outcome = str(error).startswith("claims.csv: ")
    else:
        outcome = len(dataset.X) == len(dataset.y) and not np.isinf(dataset.X).any()
    assert outcome


@pytest.mark.parametrize(("width", "rows"), [(20_000, 14), (3_000, 120)])
def test_a_wide_file_is_read(width, rows):
    lines = [[f"ENSG{at:011d}" for at in range(width)], *[["12.345"] * width] * rows]
    text = "\n".join(map(",".join, lines))
    read = files.read_content(
        "wide.csv", text.encode(), DatasetSpec(path="wide.csv", target=lines[0][0])
    )
    assert (len(read.names), len(read.rows)) == (width, rows)
