import csv

import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

from openended.storage.tables import read_csv, write_csv


@settings(max_examples=100)
@given(st.text("'=+-@\t\r\n 1a,\"", min_size=1, max_size=5))
@example("=1+1")
@example("'=1+1")
def test_formula_text_is_escaped_and_round_trips(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    table = pd.DataFrame({"label": [text], f"{text}x": [-1.5]})
    write_csv(path, table)
    with path.open(newline="") as stream:
        (_, header), (cell, number) = csv.reader(stream)
    assert number == "-1.5"
    for written in (header, cell):
        if written.lstrip().startswith(("=", "+", "-", "@")):
            assert written[1:].isdigit()
    pd.testing.assert_frame_equal(read_csv(path, dtype={"label": str}), table)


def test_numbers_and_missing_values_are_written_as_pandas_writes_them(tmp_path):
    table = pd.DataFrame({"mixed": [-1, "a", None], "text": ["-0.5", None, "+3%"], "flag": True})
    write_csv(tmp_path / "table.csv", table)
    assert (tmp_path / "table.csv").read_text() == table.to_csv(index=False)
