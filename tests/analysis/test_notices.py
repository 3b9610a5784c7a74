import json

import pytest

from openended.analysis.holmes.notices import describe_problems
from openended.analysis.notices import read_notices, write_notices
from openended.storage import hdf5
from tests.analysis.factories import create_results, create_tables

OLD_VERSIONS = json.dumps({"numpy": "1.0"})


def collect_notices(directory, **attributes_by_variant):
    paths = []
    for variant, attributes in attributes_by_variant.items():
        paths.append(directory / f"{variant}.h5")
        with hdf5.create_file(paths[-1], "test", variant=variant, **attributes):
            pass
    out = directory / "notices.csv"
    write_notices("A", paths, out, directory / "provenance.csv", float32_variants=["simclr"])
    return read_notices([out])["notice"].tolist()


def test_equal_provenance_produces_no_notice(tmp_path):
    precisions = {"random": "", "vae": "bfloat16", "holmes": "bfloat16", "simclr": "float32"}
    assert not collect_notices(tmp_path, **{k: {"precision": v} for k, v in precisions.items()})


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"precision": "float32"}, "precisions: bfloat16 in 1 of 2 files, such as vae.h5; float32"),
        ({"versions": OLD_VERSIONS}, "versions of numpy: 1.0 in 1 of 2 files, such as holmes.h5;"),
        ({"earlier_provenance": json.dumps([{"versions": OLD_VERSIONS}])}, "numpy: 1.0 in 1 of 2"),
    ],
)
def test_mixed_provenance_names_the_values_and_a_file(tmp_path, attributes, expected):
    (notice,) = collect_notices(tmp_path, vae={"precision": "bfloat16"}, holmes=attributes)
    assert expected in notice


def test_failures_and_inactive_encoders_are_counted(tmp_path):
    tables = create_tables({"vae": "monolithic", "holmes": "holmes"}, seeds=1, splits=["0"])
    assert not list(describe_problems(create_results(tmp_path, tables)))
    tables["failures"].loc[0] = ("vae", 8, "diverged")
    tables["classes"]["failed"] = [0, 5]
    tables["modules"]["encoder_state"] = ["unmeasured", "active", "collapsed", "nearly collapsed"]
    explorations, rollouts, collapsed, unmeasured = describe_problems(
        create_results(tmp_path, tables)
    )
    assert explorations.endswith(": VAE, seed 8.")
    assert rollouts.endswith(": 5 (HOLMES: 5 of 105).")
    assert ": 2 of 4 (HOLMES: 2 of 3)." in collapsed
    assert "collapse: 1." in unmeasured
