"""The types of names, references and seeds in the settings of both papers."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from openended.base.errors import InputError
from openended.base.settings import Seed
from openended.base.user_code import normalize_reference


def resolve_name(name: object, known: Iterable[str], item_type: str) -> str:
    """Return the item of `known` that equals `name`, ignoring letter case.

    Raises:
        InputError: No item matches. The message includes `item_type` and the closest items.
    """
    by_lower_case = {valid.lower(): valid for valid in known}
    normalized = str(name).strip().lower()
    if normalized in by_lower_case:
        return by_lower_case[normalized]
    if nearest := get_close_matches(normalized, by_lower_case, n=1):
        raise InputError(
            f"unknown {item_type} {name!r}; did you mean {by_lower_case[nearest[0]]!r}?"
        )
    raise InputError(
        f"unknown {item_type} {name!r}; expected one of {', '.join(by_lower_case.values())}"
    )


def _check_distinct[Item](items: tuple[Item, ...]) -> tuple[Item, ...]:
    if repeated := [item for item, count in Counter(items).items() if count > 1]:
        raise ValueError(f"{repeated[0]!r} is listed more than once")
    return items


# Names become parts of paths and commands.
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=60)]
Names = Annotated[tuple[Name, ...], Field(max_length=200), AfterValidator(_check_distinct)]
Seeds = Annotated[
    tuple[Seed, ...], Field(min_length=1, max_length=1000), AfterValidator(_check_distinct)
]
Reference = Annotated[str, AfterValidator(normalize_reference)]
