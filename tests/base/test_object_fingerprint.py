import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pytest

from openended.base.errors import InputError
from openended.base.object_fingerprint import compute_object_fingerprint
from openended.base.project import get_project_directory
from openended.base.user_code import load_instance, normalize_reference


class Slotted:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value


class Holder:
    def __init__(self, value):
        self.value, self.lock, self.owner = value, threading.Lock(), self


@dataclass(frozen=True, slots=True)
class Record:
    value: int


def create_closure_class(value):
    class Scaler:
        def scale_value(self, factor):
            return factor * value

    return Scaler


def execute_without_file(source):
    exec(source, namespace := {"__name__": "notebook"})
    return namespace["part"]


def create_network(value):
    import torch

    network = torch.nn.Linear(2, 2, bias=False)
    torch.nn.init.constant_(network.weight, value)
    return network


FACTORIES = {
    "slots": Slotted,
    "dataclass": Record,
    "nested object": lambda value: Holder(Slotted(value)),
    "closure": lambda value: Holder(lambda x: x * value),
    "default argument": lambda value: Holder(lambda x=value: x),
    "lambda": lambda value: Holder([lambda x: x + 1, lambda x: x - 1][value]),
    "cached function": lambda value: Holder(cache(lambda x: x * value)),
    "ufunc": lambda value: Holder([np.sin, np.cos][value]),
    "partial": lambda value: Holder(partial(np.roll, shift=value)),
    "array": lambda value: Holder(np.arange(5000) == 2500 + value),
    "set": lambda value: Holder({"a", "b", "c", str(value)}),
    "generator": lambda value: Holder(np.random.default_rng(value)),
    "class closure": lambda value: create_closure_class(value)(),
    "class attribute": lambda value: type("Derived", (Slotted,), {"rate": value})(0),
    "notebook code": lambda value: execute_without_file(
        f"class part:\n def run(self): return {value}"
    )(),
    "notebook global": lambda value: execute_without_file(f"k = {value}\npart = lambda: k"),
    "network": create_network,
}


@pytest.mark.parametrize("create", FACTORIES.values(), ids=FACTORIES)
def test_fingerprints_are_equal_exactly_for_equal_state(create):
    first, same, other = (compute_object_fingerprint(create(value)) for value in (0, 0, 1))
    assert first == same != other


def test_fingerprints_are_equal_in_another_process():
    names = [name for name in FACTORIES if name != "network"]
    program = f"from {__name__} import *\nfor name in {names}:\n"
    program += " print(compute_object_fingerprint(FACTORIES[name](0)))"
    output = subprocess.check_output(
        [sys.executable, "-c", program], text=True, cwd=get_project_directory()
    )
    assert output.split() == [compute_object_fingerprint(FACTORIES[name](0)) for name in names]


def test_a_fingerprint_method_replaces_the_state_but_not_the_code(tmp_path):
    def compute_fingerprint(name, score, call_count):
        (tmp_path / name).write_text(
            f"class Guide:\n def fingerprint(self): return ''\n def feedback(self): return {score}"
        )
        guide = load_instance(f"{tmp_path / name}:Guide", "guide")
        guide.call_count = call_count
        return compute_object_fingerprint(guide)

    first = compute_fingerprint("a.py", 1, 0)
    assert compute_fingerprint("b.py", 1, 5) == first != compute_fingerprint("c.py", 2, 0)


def test_state_that_cannot_be_hashed_never_matches():
    chain = None
    for _ in range(5000):
        chain = Slotted(chain)
    with pytest.warns(UserWarning, match="cannot hash the state of Slotted"):
        assert compute_object_fingerprint(chain) != compute_object_fingerprint(chain)


def test_a_fingerprint_method_also_replaces_the_globals_of_a_notebook():
    source = "class part:\n def fingerprint(self): return 0\n def run(self): return started\n"
    first, second = (execute_without_file(f"{source}started = {time}")() for time in (1, 2))
    assert compute_object_fingerprint(first) == compute_object_fingerprint(second)


def test_declared_data_files_are_hashed_by_content(tmp_path):
    system, fingerprints = Holder(0), []
    system.data_files = [tmp_path]
    for content in ("1", "1", "2"):
        (tmp_path / "table.csv").write_text(content)
        fingerprints.append(compute_object_fingerprint(system))
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]
    system.data_files = str(tmp_path / "missing.csv")
    with pytest.raises(InputError, match=r"data_files: .*missing.csv: no such file"):
        compute_object_fingerprint(system)


@pytest.mark.parametrize("reference", ["./x.py:C", "a/../x.py:C", " .//x.py:C"])
def test_equivalent_paths_normalize_to_same_reference(reference):
    assert normalize_reference(reference) == "x.py:C"
