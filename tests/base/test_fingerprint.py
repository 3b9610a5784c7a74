import subprocess
import sys

import pytest

from openended.base.fingerprint import compute_code_hash, find_source_files

SOURCE = '''"""A script."""
def double(x):
    """Twice x."""
    return 2 * x
'''


def hash_text(text, path):
    path.write_bytes(text.encode())
    return compute_code_hash(path)


@pytest.mark.parametrize(
    "edited",
    [
        SOURCE + "# A comment.\n",
        SOURCE.replace("Twice x.", "Doubles."),
        SOURCE.replace("2 * x", "(2*x)"),
        SOURCE.replace("\n", "\r\n"),
    ],
)
def test_non_semantic_edit_preserves_fingerprint(edited, tmp_path):
    assert hash_text(edited, tmp_path / "b.py") == hash_text(SOURCE, tmp_path / "a.py")


def test_semantic_edit_changes_fingerprint(tmp_path):
    sources = [
        *("x = 1", "x = 1.0", "x = True", "x = '1'", "x = b'1'", "x = 0", "x = None", "x = ''"),
        *("x = a[1:]", "x = a[:1]", "x = f'{a}'", "x = f'{a!r}'", "x = f'{a:3}'", "x = f'{a} '"),
        *("x = {**a}", "x = {None: a}", "if a:\n b\nc", "if a:\n b\n c", "x = a - (b - c)"),
        *("x = a - b - c", "from . import a", "from .. import a"),
        *(f"match a:\n case {pattern}: b" for pattern in ("None", "False", "True")),
    ]
    hashes = {hash_text(source, tmp_path / "edited.py") for source in sources}
    assert len(hashes) == len(sources)


def test_the_hash_is_the_same_on_every_python_version(tmp_path):
    """The expected value was computed on Python 3.11, 3.14 and 3.15."""
    source = SOURCE + """import os\ntext = f"{double(2)!r:>{8}} {'é'} {os:}"\n"""
    assert hash_text(source, tmp_path / "a.py") == "d8117ce85778295b"


def test_imports_of_excluded_module_are_not_traversed(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import openended.base.runtime\n")
    assert len(find_source_files(script)) == 3
    assert find_source_files(script, exclude=["openended.base.runtime"]) == {script}


def test_hash_includes_local_imports_and_excludes_type_checking_imports(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "if TYPE_CHECKING:\n    from openended.base.progress import Advance\n"
        "def main():\n    from openended.base import errors\n"
    )
    assert {path.name for path in find_source_files(script)} == {"script.py", "errors.py"}


@pytest.mark.parametrize("module", ["analysis.holmes.summary", "poet.evolve"])
def test_every_module_that_python_loads_is_covered_by_the_hash(module):
    listing = (
        f"import sys, openended.{module}\n"
        "for name, module in sys.modules.items():\n"
        "    if name.startswith('openended'): print(module.__file__)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).splitlines()
    modules = {file for file in loaded if not file.endswith("__init__.py")}
    assert modules <= {str(path) for path in find_source_files(f"openended.{module}")}
