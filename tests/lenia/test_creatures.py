import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from openended.base.errors import InputError
from openended.lenia import (
    Creature,
    Kernel,
    MultiKernelRule,
    Rule,
    find_creature,
    read_creatures,
    simulate,
    write_creatures,
)
from openended.lenia.creatures import trim_cells

PARAMS = {"R": 5, "T": 10, "b": "7/12,0,1", "m": 0.15, "s": 0.02, "kn": 2, "gn": 1}
RECORD = {"code": "X1", "name": "Ex", "cname": "例", "params": PARAMS, "cells": "2.o$A!"}
TEXT = json.dumps(RECORD, ensure_ascii=False, indent=1)
CREATURE = Creature(
    "Ex",
    "X1",
    Rule(5, 10, 0.15, 0.02, (7 / 12, 0, 1), "exponential", "polynomial"),
    np.divide([[0, 0, 255], [1, 0, 0]], 255),
    "例",
)
reuse_tmp_path = settings(suppress_health_check=list(HealthCheck), max_examples=100)


@pytest.fixture(scope="module")
def animals(reference):
    return read_creatures(reference / "animals" / "animals.json")


@pytest.fixture
def read_content(tmp_path):
    def read_content(content):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "in.json").write_bytes(text.encode())
        return read_creatures(tmp_path / "in.json")

    return read_content


def summarize_creatures(creatures):
    return [(c.name, c.code, c.cname, c.rule, c.cells.shape, c.cells.tobytes()) for c in creatures]


def test_chans_catalog_loads_and_round_trips(animals, tmp_path):
    sides = np.array([animal.cells.shape for animal in animals])
    assert (len(animals), *sides.max(axis=0)) == (548, 227, 256)
    assert [(sides.max(axis=1) > side).sum() for side in (64, 128)] == [120, 11]
    write_creatures(tmp_path / "copy.json", animals)
    assert summarize_creatures(read_creatures(tmp_path / "copy.json")) == summarize_creatures(
        animals
    )


@pytest.mark.parametrize(
    ("name", "count", "channel_count"),
    [
        ("old_animals", 333, 1),
        ("found/212", 44, 1),
        ("found/222", 9, 2),
        ("found/231", 23, 3),
        ("found/243", 19, 4),
        ("found/251", 1, 5),
    ],
)
def test_chans_other_files_load_and_round_trip(reference, tmp_path, name, count, channel_count):
    creatures = read_creatures(reference / "animals" / f"{name}.json")
    assert [creature.rule.channel_count for creature in creatures] == [channel_count] * count
    write_creatures(tmp_path / "copy.json", creatures)
    assert summarize_creatures(read_creatures(tmp_path / "copy.json")) == summarize_creatures(
        creatures
    )


def test_optional_keys_have_chans_defaults(read_content):
    required = {key: PARAMS[key] for key in ("R", "T", "b", "m", "s")}
    (single,), (double,) = (
        read_content(RECORD | {"params": p}) for p in (required, [required] * 2)
    )
    assert single.rule == replace(CREATURE.rule, core="polynomial", growth="polynomial")
    assert double.rule == MultiKernelRule(5, 10, single.rule.kernels * 2, 1, "polynomial")


def test_channels_are_read_from_chunks_and_written_with_equal_shapes(read_content, tmp_path):
    params = [PARAMS | {"h": 0.5, "r": 0.75, "c": [1, 0]}, PARAMS | {"h": 1, "r": 1, "c": [0, 1]}]
    (creature,) = read_content(RECORD | {"params": params, "cells": [["2.", "o$A!"], "o$o!"]})
    assert creature.rule.kernels[0] == Kernel(
        0.15, 0.02, (7 / 12, 0, 1), "exponential", 0.5, 0.75, 1, 0
    )
    np.testing.assert_array_equal(creature.cells, [CREATURE.cells, [[0, 1, 0], [0, 1, 0]]])
    assert (creature.world(16).shape, creature.resized(2).cells.shape) == ((2, 16, 16), (2, 4, 6))
    write_creatures(tmp_path / "out.json", [creature])
    expected = RECORD | {"params": params, "cells": ["2.yO$A!", ".yO$.yO.!"]}
    assert json.loads((tmp_path / "out.json").read_bytes()) == [expected]


def test_orbium_keeps_its_mass(animals):
    orbium = animals[0]
    assert (orbium.code, orbium.cells.shape) == ("O2u", (20, 20))
    assert np.rint(255 * orbium.cells).sum() == 19600
    for growth, mass in (("polynomial", 73.81), ("gaussian", 74.26)):
        final = simulate(orbium.world(64), replace(orbium.rule, growth=growth), 200)
        assert final.sum() == pytest.approx(mass, abs=0.005)
    large = orbium.resized(2)
    assert simulate(large.world(128), large.rule, 200).sum() == pytest.approx(4 * 73.81, rel=0.02)


def test_life_glider_moves_one_cell_in_four_steps(animals):
    glider = find_creature(animals, "~gldr")
    world = glider.world(64)
    np.testing.assert_array_equal(simulate(world, glider.rule, 4), np.roll(world, (1, 1), (0, 1)))


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        f"{TEXT},\n",
        f"\ufeff{TEXT},\n".replace("\n", "\r\n"),
        f"\n[{TEXT}]",
        f"[\n{TEXT},\n],",
        f'"a label",\n{TEXT},',
        [{"code": ">1", "name": "a heading"}, RECORD],
        RECORD | {"cells": ["2.", "o$A!"]},
        RECORD | {"params": PARAMS | {"b": ["7/12", 0, 1.0]}},
        RECORD | {"params": [PARAMS | {"h": 1, "r": 1, "c": [0, 0]}], "cells": ["2.o$A!"]},
    ],
)
def test_equivalent_serializations_give_the_same_creature(read_content, content):
    assert summarize_creatures(read_content(content)) == summarize_creatures([CREATURE])


def test_chans_fields_are_written(tmp_path):
    write_creatures(tmp_path / "out.json", [CREATURE, replace(CREATURE, rule=Rule(9, 2, 0.5, 0.1))])
    first, default = json.loads((tmp_path / "out.json").read_bytes())
    assert first == RECORD | {"cells": "2.yO$A!"}
    assert (default["params"]["kn"], default["params"]["gn"]) == (1, 2)


@given(st.text(), st.lists(st.floats(0, 1), min_size=1, max_size=5), st.floats(1e-6, 1))
@reuse_tmp_path
def test_names_and_rules_are_written_exactly(tmp_path, name, beta, sigma):
    creature = replace(CREATURE, name=name, rule=Rule(7.5, 3, 1 - sigma, sigma, beta, "step"))
    write_creatures(tmp_path / "out.json", [creature])
    assert summarize_creatures(read_creatures(tmp_path / "out.json")) == summarize_creatures(
        [creature]
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"params": []}, "params: expected an object or a list"),
        ({"params": [PARAMS, PARAMS | {"h": -1}]}, r"params\[1\]: weight: expected"),
        ({"params": PARAMS | {"c": [0, 1]}}, "target: expected an integer from 0 to 0"),
        ({"params": PARAMS | {"c": 0}}, "c: expected"),
        ({"params": [PARAMS], "cells": ["A!", "B!"]}, "missing c"),
        ({"cells": ["A!"] * 17}, "number of channels"),
        ({"cells": "A$B%A$B!"}, "3-D"),
        ({"params": PARAMS | {"gn": 0}}, "gn: expected a code from 1 to 3"),
        ({"params": PARAMS | {"b": "1/0"}}, "b: expected fractions"),
        ({"params": {"R": 13}}, "missing T"),
    ],
)
def test_errors_name_the_invalid_record(read_content, change, message):
    with pytest.raises(InputError, match=f"record 2: .*{message}"):
        read_content([RECORD, RECORD | change])


@pytest.mark.parametrize("text", ["", "[]", TEXT[:-9], f"[{TEXT},", "[" * 10**5, "[1]", "null"])
def test_malformed_files_are_rejected(read_content, text):
    with pytest.raises(InputError, match=r"in\.json.* expected"):
        read_content(text)


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0123/,.Ao$!e-n", max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner),
    max_leaves=4,
)


@given(st.sampled_from([*RECORD, *PARAMS, "h", "r", "c"]), ANY_JSON)
@reuse_tmp_path
def test_any_value_in_any_field_is_parsed_or_rejected(read_content, key, value):
    change = {key: value} if key in RECORD else {"params": PARAMS | {key: value}}
    try:
        (creature,) = read_content(RECORD | change)
    except InputError:
        return
    assert np.isfinite(creature.rule.kernels[0].compute_values(creature.rule.R)).all()
    assert 0 <= creature.cells.min() <= creature.cells.max() <= 1


def test_oversized_total_is_rejected_before_allocation(read_content):
    tracemalloc.start()
    with pytest.raises(InputError, match="cells in all"):
        read_content([RECORD | {"cells": "4095$4096o!"}] * 100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**21


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_creatures(tmp_path / "out.json", [CREATURE])
    with pytest.raises(InputError, match="factor"):
        write_creatures(tmp_path / "out.json", map(CREATURE.resized, (2, 0)))
    assert summarize_creatures(read_creatures(tmp_path / "out.json")) == summarize_creatures(
        [CREATURE]
    )


def test_lookup_requires_a_unique_key():
    creatures = [CREATURE, replace(CREATURE, code="X2")]
    for key in ("X2", 1):
        assert find_creature(creatures, key) is creatures[1]
    for key, message in (("Ex", r"ambiguous.*\[0, 1\]"), ("Y", "none has"), (2, "below 2")):
        with pytest.raises(InputError, match=message):
            find_creature(creatures, key)


def test_resizing_scales_cells_and_radius():
    large = CREATURE.resized(3)
    np.testing.assert_array_equal(large.cells, np.kron(CREATURE.cells, np.ones((3, 3))))
    assert large.rule.R == 15
    np.testing.assert_array_equal(large.resized(1 / 3).cells, CREATURE.cells)


@given(st.integers(0, 15), st.integers(0, 15))
def test_trimming_finds_a_creature_across_the_borders(down, right):
    world = np.roll(CREATURE.world(16), (down, right), (0, 1))
    np.testing.assert_array_equal(trim_cells(world), CREATURE.cells)
