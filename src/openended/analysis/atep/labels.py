"""The display names of methods."""

from collections.abc import Iterable

LABELS = {
    "sbt": "SBT-ATEP",
    "fbt": "FBT-ATEP",
    "epoet40": "EPOET40x40",
    "epoet20": "EPOET20x20",
    "rt": "RT-ATEP",
    "nt": "NT-ATEP",
    "fbt_fresh": "FBT-ATEP, fresh agents",
    "nt_fresh": "NT-ATEP, fresh agents",
}


def get_label(method: str) -> str:
    """Return the paper's name of a built-in `method`, or else `method` itself."""
    return LABELS.get(method, method)


def get_labels(methods: Iterable[str]) -> dict[str, str]:
    """Return the label of each of `methods`, in order of first appearance."""
    return {method: get_label(method) for method in methods}
