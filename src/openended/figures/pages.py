"""Rendering the Jinja templates of HTML pages, and the text files that describe figures."""

import base64
import math
import mimetypes
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from openended.storage.files import StrPath, write_atomically


def write_page(path: StrPath, template: str, **variables: object) -> None:
    """Render the file `template` of `figures/templates` to `path`. All variables are escaped."""
    environment = Environment(
        loader=PackageLoader("openended.figures"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"data_url": encode_data_url, "number": format_number}
    environment.tests["finite"] = math.isfinite
    with write_atomically(path) as partial:
        partial.write_text(environment.get_template(template).render(variables), "utf-8")


def encode_data_url(path: Path) -> str:
    """Return the content of the file at `path` as a base64 data URL."""
    media_type, _ = mimetypes.guess_file_type(path)
    return f"data:{media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"


def format_number(value: float) -> str:
    """Return `value` with three significant digits or all its integer digits, and NaN as a dash."""
    if math.isnan(value):
        return "–"
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}").replace("-", "−")


def write_description(path: Path, title: str, footer: str) -> None:
    """Write `title` as the first line and `footer` below it to `path` with the suffix .txt."""
    with write_atomically(path.with_suffix(".txt")) as partial:
        partial.write_text(f"{' '.join(title.split())}\n{footer}\n", "utf-8")


def read_description(path: Path) -> tuple[str, str]:
    """Return the title and the footer that `write_description` wrote for `path`."""
    title, _, footer = path.with_suffix(".txt").read_text("utf-8").partition("\n")
    return title, footer.strip()
