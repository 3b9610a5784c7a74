"""Reading config files, and rejecting ambiguous numbers and unbounded alias expansion."""

import re
from pathlib import Path
from typing import Any

import yaml

from openended.base.errors import InputError

MAX_FILE_BYTES = 1_000_000
MAX_EXPANDED_NODES = 200_000

# YAML 1.1 reads 010 as 8 and 1:30 as 90.
_MISREAD_NUMBER = re.compile(r"[-+]?(0_*[0-7][0-7_]*[0-7]|\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?)")
_MERGE_TAG = "tag:yaml.org,2002:merge"
# A scalar counts as one node for each this many characters.
_CHARACTERS_PER_NODE = 100


def read_yaml(path: Path) -> dict[str, Any]:
    """Return the mapping in a YAML file, which is UTF-8, or UTF-16 with a byte-order mark.

    Raises:
        InputError: The file is malformed or too large, repeats a key, or has an ambiguous number.
    """
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            f"{path}: expected {MAX_FILE_BYTES} bytes at most, got {path.stat().st_size}"
        )
    try:
        with path.open("rb") as file:
            settings = yaml.load(file, _CheckedLoader)
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path}: cannot be decoded ({error.reason}); save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply, or has an alias inside itself") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(settings, dict | None):
        raise InputError(f"{path}: expected lines of the form `key: value`")
    return settings or {}


class _CheckedLoader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        _check_node(node, {})
        return super().construct_document(node)


def _check_node(node: yaml.Node, sizes: dict[yaml.Node, int]) -> int:
    """Validate `node` before merges are applied. Return its node count with aliases expanded."""
    if node in sizes:
        return sizes[node]
    if isinstance(node, yaml.ScalarNode):
        if node.tag.endswith((":int", ":float")) and _MISREAD_NUMBER.fullmatch(node.value):
            _reject_node(node, f"{node.value} would be read in base 8 or 60; write it in decimal")
        return 1 + len(node.value) // _CHARACTERS_PER_NODE
    children = node.value
    if isinstance(node, yaml.MappingNode):
        _check_distinct_keys([key for key, _ in node.value])
        children = [child for pair in node.value for child in pair]
    sizes[node] = 1 + sum(_check_node(child, sizes) for child in children)
    if sizes[node] > MAX_EXPANDED_NODES:
        _reject_node(node, f"aliases expand to more than {MAX_EXPANDED_NODES} values")
    return sizes[node]


def _check_distinct_keys(keys: list[yaml.Node]) -> None:
    seen = set()
    for key in keys:
        if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE_TAG:
            if key.value in seen:
                _reject_node(key, f"{key.value} is given twice")
            seen.add(key.value)


def _reject_node(node: yaml.Node, problem: str) -> None:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
