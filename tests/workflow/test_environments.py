"""The conda environments against what the rules' scripts import."""

import ast
import re
import sys
from importlib.metadata import packages_distributions

import pytest
import yaml

from openended.base.fingerprint import find_source_files
from openended.base.project import get_project_directory

ROOT = get_project_directory()
# Modules that a script loads by name.
LOADED = {
    "measure": {"openended.goal_spaces.learned"},
    "reconstructions": {"openended.goal_spaces.learned"},
}


def list_imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def list_scripts_of_environment(environment):
    for file in ROOT.glob("workflow/rules/*.smk"):
        for rule in re.split(r"^rule ", file.read_text("utf-8"), flags=re.MULTILINE)[1:]:
            if f"envs/{environment}.yaml" in rule:
                yield (re.findall(r'build_job_params\(\s*"(\w+)"', rule) or ["explore"])[0]


@pytest.mark.parametrize("environment", ["holmes", "atep", "figures"])
def test_environment_pins_tested_versions_of_script_imports(environment):
    text = (ROOT / f"envs/{environment}.yaml").read_text()
    pins = yaml.safe_load(text)["dependencies"][-1]["pip"]
    assert set(pins) <= set((ROOT / "envs/constraints.txt").read_text().lower().splitlines())

    files = set()
    for script in list_scripts_of_environment(environment):
        files |= find_source_files(ROOT / f"scripts/{script}.py", *LOADED.get(script, ()))
    files |= {init for file in files for init in file.parent.glob("__init__.py")}
    needed = {package for file in files for package in list_imported_packages(file)}
    # PyTorch installs its own version of Triton, and the other two belong to extras.
    needed -= {"openended", "triton", "numba_cuda_mlir", "transformers", *sys.stdlib_module_names}
    assert "numpy" in needed
    pinned, providers = {pin.partition("==")[0] for pin in pins}, packages_distributions()
    missing = [
        package
        for package in needed
        if not pinned & {name.lower().replace("_", "-") for name in providers[package]}
    ]
    assert missing == []
