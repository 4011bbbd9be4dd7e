"""Equivalent tables in different dialects, encodings and layouts load identically."""

import csv
import io

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from knnviz.errors import InputError
from knnviz.io.loader import load_data
from knnviz.io.read_options import ReadOptions

BODY = "5.1,-3.5,oak\n4.9,3.25,oak\n6.2,2.9,elm\n5.9,3,elm\n"
TABLE = "length,width,tree\n" + BODY
POINTS = [[5.1, -3.5], [4.9, 3.25], [6.2, 2.9], [5.9, 3]]
LABELS = ["oak", "oak", "elm", "elm"]

VARIANTS = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(",", "\t"),
    "aligning tabs": lambda text: text.replace(",", "\t").replace("\t3", "\t\t3"),
    "pipes": lambda text: text.replace(",", "|"),
    "spaces": lambda text: text.replace(",", " "),
    "aligned": lambda text: "  " + text.replace(",", "   ").replace("\n", " \n ").replace("   3", "    3"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "spaces and decimal commas": lambda text: text.replace(",", " ").replace(".", ","),
    "quoted": lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    "quoted decimal commas": lambda text: VARIANTS["quoted"](text).replace(".", ","),
    "spaces around cells": lambda text: text.replace(",", " , "),
    "spaces before quotes": lambda text: VARIANTS["quoted"](text).replace(",", ", "),
    "empty rows": lambda text: "\n" + text.replace("oak\n", "oak\n\n  \n,,\n") + ",,\n\n",
    "empty columns": lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    "title": lambda text: "Trees of the park\n\n" + text,
    "title with a comma": lambda text: "Trees, 2024\n\n" + text,
    "title over spaces": lambda text: "Trees of the old park\n" + text.replace(",", " "),
    "export details": lambda text: "Exported,2024-05-01\nRows,4\n\n" + text,
    "comments": lambda text: "# trees\n# by the park\n" + text,
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "code fence": lambda text: f"```csv\n{text}```\n",
    "footer comment": lambda text: text + "\nSource: the park\n",
    "totals": lambda text: text + "22.1,5.65,Total\n",
    "typographic minus": lambda text: text.replace("-", "−"),
    "full-width digits": lambda text: text.replace("5.1", "５．１"),
    "exponent": lambda text: text.replace("4.9", "4.9E+00"),
    "padding NUL": lambda text: text.replace("oak\n", "oak\0\n", 1),
}


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_loads_identically(write_file, variant, header):
    loaded = load_data(write_file(VARIANTS[variant](TABLE if header else BODY)))
    assert loaded.data.points.tolist() == POINTS
    assert loaded.labels.tolist() == LABELS
    assert loaded.feature_names == (("length", "width") if header else ("feature 0", "feature 1"))
    assert loaded.dropped_row_count == 0


@pytest.mark.parametrize(
    "text",
    [
        "length,width,tree\ncm,cm,\n" + BODY,
        "length,width,tree\n(cm),(mm),(name)\n" + BODY,
        "length,width,tree\n-,-,-\n" + BODY,
        "size,,\n" + TABLE,
        "size,size,kind\n" + TABLE,
        "# " + TABLE,
        "# " + TABLE.replace(",", " "),
        '"length" "width" "tree"\n'
        + "".join(f'"{n}" {row}\n' for n, row in enumerate(BODY.split(), 1)).replace(",", " "),
    ],
)
def test_header_is_found_among_text_rows(write_file, text):
    loaded = load_data(write_file(text))
    assert (loaded.feature_names, loaded.target_name) == (("length", "width"), "tree")
    assert (loaded.data.points.tolist(), loaded.dropped_row_count) == (POINTS, 0)


@pytest.mark.parametrize(
    "names", ["0,1,2", "0,1,tree", "2019,2020,tree", "400.5,410.5,class", "length,2020,tree"]
)
def test_numeric_header_is_detected(write_file, names):
    loaded = load_data(write_file(f"{names}\n{BODY}"))
    assert (loaded.feature_names, loaded.data.points.tolist()) == (tuple(names.split(",")[:2]), POINTS)


@pytest.mark.parametrize("first_row", ["0,1,oak", "1.5,2.5,ash", "7,2,ash"])
def test_first_data_row_is_not_a_header(write_file, first_row):
    assert load_data(write_file(f"{first_row}\n{BODY}")).row_count == 5


def test_text_label_in_numeric_first_row_is_data(write_file):
    assert load_data(write_file("4,many\n13,1\n12,2\n7,many\n8,1\n9,2\n"), 1).row_count == 6


def test_ambiguous_first_row_requires_header_option(write_file):
    path = write_file("10,20,ash\n" + BODY * 2)
    with pytest.raises(InputError, match=r"line 1, with 'ash', may be the header or a data row"):
        load_data(path)
    assert load_data(path, options=ReadOptions(header=True)).feature_names == ("10", "20")
    assert load_data(path, options=ReadOptions(header=False)).row_count == 9


@pytest.mark.parametrize(
    ("encoding", "name", "labels"),
    [
        ("utf-8", "größe", ["猫", "زهرة"]),
        ("utf-8-sig", "größe", ["café", "thé"]),
        ("utf-16", "größe", ["猫", "dog"]),
        ("utf-16-le", "size", ["cat", "dog"]),
        ("cp1252", "Größe", ["Müller", "Bär"]),
        ("cp1252", "taille", ["café", "thé"]),
        ("cp1251", "длина", ["ирис", "роза"]),
        ("cp1250", "długość", ["żółty", "biały"]),
        ("cp874", "ความยาว", ["แมว", "สุนัข"]),
        ("cp932", "長さ", ["猫", "いぬ"]),
    ],
)
def test_encoding_is_detected(write_file, encoding, name, labels):
    text = TABLE.replace("length", name).replace("oak", labels[0]).replace("elm", labels[1])
    loaded = load_data(write_file(text, encoding=encoding))
    assert (loaded.feature_names[0], loaded.labels[1:3].tolist()) == (name, labels)
    assert bool(loaded.notes) == encoding.startswith("cp")


def test_non_ascii_character_at_end_of_large_file(write_file):
    assert load_data(write_file(TABLE + BODY * 6000 + "1,2,épicéa\n")).labels[-1] == "épicéa"


def test_explicit_encoding(write_file):
    path = write_file(TABLE.replace("oak", "niño"), encoding="cp1252")
    assert load_data(path, options=ReadOptions(encoding="cp1252")).labels[0] == "niño"
    with pytest.raises(InputError, match="not utf-8 text"):
        load_data(path, options=ReadOptions(encoding="utf-8"))


@pytest.mark.parametrize(
    ("rows", "values"),
    [
        ('"1,234.5",a\n"2,000",b', [1234.5, 2000]),
        ("1.234,5;a\n2.000;b", [1234.5, 2000]),
        ("1\xa0234,5;a\n2 000;b", [1234.5, 2000]),
        ("1,234;a\n2,500;b", [1.234, 2.5]),
        ("1.234,a\n2.500,b", [1.234, 2.5]),
        ("1.234\ta\n2.500\tb", [1.234, 2.5]),
        ("$5.50,a\n$12,b", [5.5, 12]),
        ("5,5 %;a\n12 %;b", [5.5, 12]),
        (".28,a\n1e-3,b", [0.28, 0.001]),
    ],
)
def test_number_notations(write_file, rows, values):
    assert load_data(write_file(rows), target=1).data.points.ravel().tolist() == values


def test_decimal_mark_is_inferred_from_other_columns(write_file):
    assert load_data(write_file("mass;size;k\n1.200;3,5;a\n950;2,5;b\n")).data.points[0].tolist() == [
        1200,
        3.5,
    ]


@pytest.mark.parametrize("text", ["mass;k\n1.200;a\n950;b\n", 'mass,k\n"1,200",a\n950,b\n'])
def test_ambiguous_number_requires_decimal_option(write_file, text):
    message = r"'1.200' in line 2, column 'mass', may have a decimal mark or a thousands separator"
    with pytest.raises(InputError, match=message):
        load_data(write_file(text))
    values = {
        load_data(write_file(text), options=ReadOptions(decimal=mark)).data.points[0, 0] for mark in ".,"
    }
    assert values == {1.2, 1200}


@pytest.mark.parametrize("cell", ["about 5.1", "inf", "(2.9)", "2.9-", "1_0", "5%", "10²", "1.2.3"])
@pytest.mark.parametrize("header", ["length,width,tree\n", ""])
def test_invalid_cell_is_reported(write_file, cell, header):
    with pytest.raises(InputError, match=f"in line {2 if header else 1};") as excinfo:
        load_data(write_file(header + BODY.replace("5.1", cell)))
    assert repr(cell) in str(excinfo.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n ,, \n", "empty"),
        ("length,width,tree\n", "no rows of data"),
        (TABLE + "5,1,3.5,oak\n", "line 6 has 4 cells but the table has 3 columns"),
        (TABLE.replace("3.25,oak", '3.25,"oak'), "line 3 has a quote"),
        (TABLE.replace("oak", '"oak'), "line 2 has a quote"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither text nor"),
        (b"PK\x03\x04 cut short", "not a readable .xlsx"),
    ],
)
def test_malformed_file_is_rejected(write_file, content, message):
    with pytest.raises(InputError, match=message):
        load_data(write_file(content))


def test_truncated_line_is_dropped(write_file):
    loaded = load_data(write_file("a 1.5 2.5 3.5\nb 1.25 3.5\nb 4.5 5.5 6.5\na 7.5 8.5 9.5\n"), 0, [1, 2])
    assert loaded.data.rows.tolist() == [0, 2, 3]
    assert loaded.notes == ("line 2 has too few cells",)


LABEL_STRATEGY = st.sampled_from(
    ["oak", "red elm", "it's", "a,b", "x;y", 'say "hi"', "Ирис", "猫", "None", "$5 to $9", "#1"]
)
NUMBER_STRATEGY = st.one_of(
    st.integers(-9999, 9999), st.floats(-1e6, 1e6), st.floats(-99, 99).map(lambda x: round(x, 2))
)


@settings(max_examples=200)
@given(
    rows=st.integers(1, 4).flatmap(
        lambda width: st.lists(
            st.tuples(st.lists(NUMBER_STRATEGY, min_size=width, max_size=width), LABEL_STRATEGY),
            min_size=2,
            max_size=8,
        )
    ),
    separator=st.sampled_from(",;\t |"),
    decimal=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_terminator=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    header=st.booleans(),
    label_first=st.booleans(),
)
def test_dialect_round_trip(
    rows, separator, decimal, quoting, line_terminator, encoding, header, label_first
):
    width = len(rows[0][0])
    assume(header or rows[0][0] not in (list(range(width)), list(range(1, width + 1))))  # column numbers
    # These rows determine the decimal mark and the separator: "0.5,x;y" and "0,5 0,5 oak" are ambiguous.
    rows = [*rows, *[([0.5] * width, "oak"), ([1] * width, "oak")] * 2]
    table = [([f"size {index}" for index in range(width)], "kind")] * header
    table += [([repr(number).replace(".", decimal) for number in numbers], label) for numbers, label in rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_terminator)
    writer.writerows([label, *cells] if label_first else [*cells, label] for cells, label in table)

    content = io.BytesIO(text.getvalue().encode(encoding))
    loaded = load_data(content, 0 if label_first else width, range(label_first, width + label_first))
    assert loaded.data.points.tolist() == [numbers for numbers, _ in rows]
    assert loaded.labels.tolist() == [label for _, label in rows]
    assert loaded.data.has_feature_names == header


@pytest.mark.parametrize("separator", [1, ",,", '"'])
def test_invalid_separator_is_rejected(separator):
    with pytest.raises(InputError, match="separator must be one character"):
        ReadOptions(separator=separator)
