import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from openended.base.errors import InputError
from openended.lenia.runlength import decode_cells, encode_cells

SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=14)
RUN = r"([1-9][0-9]*)?([p-x]?[A-X]|y[A-O]|[.bo$])"


def decode_levels(text):
    return np.rint(255 * decode_cells(text)).astype(int).tolist()


def decode_by_token(text):
    """Decode `text` one token at a time."""
    rows = [[]]
    for count, token in re.findall(RUN, text):
        for _ in range(int(count or 1)):
            if token == "$":
                rows.append([])
            elif token in ".bo":
                rows[-1].append(255 * (token == "o"))
            else:
                rows[-1].append(ord(token[-1]) - 64 + 24 * (ord(token[0]) - 111) * (len(token) - 1))
    width = max(1, *map(len, rows))
    return [row + [0] * (width - len(row)) for row in rows]


def test_example_text_decodes_and_encodes():
    expected = [[0, 0, 1, 24, 25], [0] * 5, [0] * 5, [255, 255, 255, 0, 0], [240, 0, 0, 0, 0]]
    assert decode_levels(".bAXpA3$\r\n 2yOo$xX!\n") == expected
    assert encode_cells(np.divide(expected, 255)) == "2.AXpA3$3yO$xX!"


def test_every_level_and_the_longest_runs_round_trip():
    for cells in (np.arange(256)[None], np.full((2, 4096), 7), np.zeros((4096, 1), int)):
        assert decode_levels(encode_cells(cells / 255)) == cells.tolist()


@given(arrays(float, SHAPES, elements=st.floats(0, 1) | st.just(0)))
@settings(max_examples=150)
def test_a_round_trip_keeps_the_shape_and_the_nearest_level(cells):
    text = encode_cells(cells)
    assert decode_cells(text).shape == cells.shape
    assert np.abs(decode_cells(text) - cells).max() <= 1 / 510 + 1e-7
    assert decode_levels(text) == decode_by_token(text)


@given(st.text("0123.bo$$AOPXYpxyz-é", max_size=7))
@settings(max_examples=600)
def test_text_is_parsed_by_the_grammar_or_rejected(body):
    if re.fullmatch(f"({RUN})*", body) and not re.search("[0-9]{5}", body):
        assert decode_levels(f"{body}!") == decode_by_token(body)
    else:
        with pytest.raises(InputError, match="cells: expected"):
            decode_cells(f"{body}!")


@pytest.mark.parametrize("text", ["", "3A$2B", "A!B", "A!!", "0A!", "3!", "p!", "p3A!", "yP!"])
def test_malformed_text_is_rejected(text):
    with pytest.raises(InputError, match="cells: expected"):
        decode_cells(text)


@pytest.mark.parametrize(
    "body", ["9" * 5000 + "o", "99999999999$", "4096$", "4096oo", "9999o" * 99]
)
def test_oversized_counts_are_rejected_before_allocation(body):
    tracemalloc.start()
    with pytest.raises(InputError, match="at most 4096"):
        decode_cells(f"{body}!")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**19
