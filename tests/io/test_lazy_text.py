"""Large files, which pandas parses, give the result of the general path."""

import io
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from knnviz.errors import InputError
from knnviz.io import lazy_text, text_reader
from knnviz.io.loader import load_data
from knnviz.io.prediction_input import read_prediction_input
from knnviz.io.raw_reader import read_cells
from knnviz.io.read_options import ReadOptions

IRREGULAR_CELLS = [
    *[
        "",
        " ",
        "NA",
        "nan",
        "NaN",
        "-nan",
        "?",
        "-",
        "inf",
        "-Infinity",
        "1e999",
        "1e-999",
        "-0",
        "+1",
        "007",
    ],
    *[
        "1_0",
        "1,234",
        "1.234",
        "1.000",
        "1,000",
        "1.234,5",
        "1 234",
        " 7",
        "7 ",
        ".5",
        "5.",
        ",5",
        "1e3",
        "1E+2",
    ],
    *[
        "1e",
        "1e 2",
        "1d2",
        "0x1A",
        "--1",
        "+-1",
        "- 1",
        "−3",
        "１２",
        "12%",
        "$5",
        "True",
        "false",
        "-999",
        "Total",
    ],
    *[
        "9007199254740993",
        "18446744073709551615",
        "123456789012345678901234567890",
        "0.1000000000000000055511",
    ],
    *[
        '""',
        '"1.5"',
        '"1,5"',
        '" 2"',
        ' "3"',
        '"4" ',
        '"a""b"',
        '5"',
        'a"b,c"d',
        '"a\nb"',
        '"',
        "\t",
        "#",
        "\\",
    ],
    *["\0", "\ufeff1", "\x0c1", "1\x0b", "1\x1c", "\xa01", "é", "\r"],
]
COLUMN_GENERATORS = [
    lambda rng, row: repr(rng.gauss(0, 1e3)),
    lambda rng, row: f"{rng.uniform(1, 9):.3f}",
    lambda rng, row: f"{rng.uniform(-9, 9):.1f}",
    lambda rng, row: f"{rng.uniform(0, 1):.3e}",
    lambda rng, row: str(rng.randrange(3)),
    lambda rng, row: str(rng.randrange(10**6)),
    lambda rng, row: str(row + 1),
    lambda rng, row: f"{rng.randrange(100)}%",
    lambda rng, row: rng.choice(["oak", "Oak ", "elm", '"ash; red, old"']),
    lambda rng, row: rng.choice(["True", "False"]),
]


def generate_file(rng):
    """Return the content of a messy file, and options for reading it."""
    separator, decimal = rng.choice([",.", ",.", ";,", ";.", "\t.", "\t,", "|."])
    generators = rng.choices(COLUMN_GENERATORS, k=rng.randint(2, 4))
    missing_text, missing_fraction = rng.choice(["", "NA", "?", "NaN", "."]), rng.choice([0, 0, 0.1])
    rows = [[generate(rng, row).replace(".", decimal) for generate in generators] for row in range(40)]
    rows = [[missing_text if rng.random() < missing_fraction else cell for cell in row] for row in rows]
    for _ in range(rng.choice([0, 1, 1, 2, 4])):
        rng.choice(rows)[rng.randrange(len(generators))] = rng.choice(IRREGULAR_CELLS)
    lines = [separator.join(row) for row in rows]
    if rng.random() < 0.15:
        lines[rng.randrange(len(lines))] = rng.choice(["", "1", lines[0] + separator, separator.join("12")])
    header = rng.choice([[], *[[separator.join("abcd"[: len(generators)])]] * 3])
    title, footer = (
        rng.choice([[], [], ["Survey", ""]]),
        rng.choice([[], [""], ["", f"Total{separator}9", ""]]),
    )
    text = rng.choice(["\n", "\r\n"]).join([*title, *header, *lines, *footer])
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"])
    options = ReadOptions(
        separator=separator,
        encoding=encoding,
        decimal=rng.choice([None] * 6 + [".", ","]),
        na_values=rng.choice([None] * 6 + ["-999", "1", "1.000"]),
    )
    return text.encode(encoding), options


def describe_results(content, options):
    """Return the cells, the loaded data and the rows to predict as comparable values, up to an error."""
    results = []
    try:
        cells = read_cells(io.BytesIO(content), options)
        results += [cells.text[:].tolist(), cells.is_filled.tolist(), cells.widths.tolist()]
        results += [cells.line_numbers.tolist()]
        results += [[cells.text[:, column].tolist() for column in range(cells.text.shape[1])]]
        loaded = load_data(io.BytesIO(content), -1, regression=None, options=options)
        results += [loaded.data.points.tobytes(), loaded.labels.tolist(), loaded.get_summary_lines()]
        new_rows = read_prediction_input(io.BytesIO(content), loaded, options)
        results += [new_rows.queries.tobytes(), new_rows.get_summary_lines()]
    except InputError as error:
        results.append(str(error))
    return results


def enable_lazy_reading(monkeypatch):
    monkeypatch.setattr(text_reader, "_MIN_LAZY_BYTES", 0)
    constants = {"MARGIN_LINES": 4, "SAMPLE_LINES": 7, "BLOCK_BYTES": 200, "MIN_BLOCK_LINES": 1}
    for name, value in constants.items():
        monkeypatch.setattr(lazy_text, f"_{name}", value)


def check_paths_agree(file_seed):
    rng = random.Random(file_seed)
    content, options = generate_file(rng)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("knnviz.io.table_detection.SAMPLE_SIZE", rng.choice([3, 9, 200]))
        expected = describe_results(content, options)
        enable_lazy_reading(monkeypatch)
        monkeypatch.setattr(lazy_text, "_MAX_LINE_LOOKUPS", rng.choice([0, 1000]))
        assert describe_results(content, options) == expected


@seed(0)
@settings(max_examples=150, deadline=None)
@given(st.integers(0, 2**32))
def test_messy_files_give_the_result_of_the_general_path(file_seed):
    check_paths_agree(file_seed)


def test_most_generated_files_are_read_lazily(monkeypatch):
    enable_lazy_reading(monkeypatch)
    files = [generate_file(random.Random(file_seed)) for file_seed in range(30)]
    cells = [
        text_reader._parse_lazily(content, options.encoding, options.separator) for content, options in files
    ]
    assert sum(item is not None for item in cells) > 15


def test_large_file_is_parsed_exactly_without_strings_for_its_numbers():
    points = np.random.default_rng(0).normal(size=(80_000, 2))
    lines = [f"{x!r},{y!r},{'ab'[x > 0]}\n" for x, y in points.tolist()]
    content = "".join(["Survey\n\nx,y,kind\n", *lines, "1,2,Total\n"]).encode()
    assert list(read_cells(io.BytesIO(content), ReadOptions()).text.file.numbers) == [0, 1]
    loaded = load_data(io.BytesIO(content))
    assert loaded.data.points.tolist() == points.tolist()
    assert loaded.labels.tolist() == ["ab"[x > 0] for x in points[:, 0].tolist()]


def test_small_file_and_built_in_data_set_import_no_slow_library(write_file):
    path = write_file("x,kind\n" + "1.5,a\n2.5,b\n3.5,b\n" * 1000)
    script = (
        "import sys; from knnviz.io.loader import load_data; load_data(sys.argv[1]); load_data('iris');"
        "assert not sys.modules.keys() & {'pandas', 'sklearn', 'clevercsv'}"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)
