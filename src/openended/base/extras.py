"""Checking that an optional dependency is installed."""

from importlib.util import find_spec

from openended.base.errors import InputError


def require_extra(package: str, extra: str, feature: str) -> None:
    """Raise `InputError` unless `package`, which `extra` installs for `feature`, is installed."""
    if find_spec(package) is None:
        raise InputError(
            f"{feature} needs the extra {extra!r}; install it with: pip install {package}"
        )
