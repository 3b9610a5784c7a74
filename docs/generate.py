"""Generate the pages of settings, claims and commands: ``python -m docs.generate``."""

import json
import subprocess
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from openended.analysis.claims import atep, holmes
from openended.config.atep import METHODS
from openended.config.load import Scale, load_config
from openended.config.variants import Variant
from openended.imgep.settings import ContainerSettings, FrontierSettings, GridSettings
from openended.representation.settings import ModelSettings

DOCS = Path(__file__).parent
MARK = "<!-- Below: written by `python -m docs.generate`. -->\n"
VARIANT_WITH_ALL_SECTIONS = Variant.model_construct(
    model=ModelSettings(),
    frontier=FrontierSettings(),
    grid=GridSettings(),
    container=ContainerSettings(),
)


def iterate_settings(model, section=""):
    """Yield the section, name, value and description of every setting in `model`."""
    for name, field in type(model).model_fields.items():
        value = getattr(model, name)
        if isinstance(value, BaseModel):
            yield from iterate_settings(value, f"{section}.{name}".lstrip("."))
        else:
            default_text = "" if isinstance(value, dict) else json.dumps(value).replace('"', "")
            words = ", ".join(f"`{word}`" for word in list_choices(field.annotation))
            description_text = field.description + (f" Choices: {words}." if words else "")
            yield (
                section,
                name,
                "required" if field.is_required() else default_text,
                description_text,
            )


def list_choices(annotation):
    """Return the literal values in `annotation`, including those of nested types."""
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [word for part in get_args(annotation) for word in list_choices(part)]


def format_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def format_all_settings():
    sections = defaultdict(list)
    for section, name, value, description in (
        *iterate_settings(load_config({"scale": "paper"})),
        *iterate_settings(VARIANT_WITH_ALL_SECTIONS, "holmes.variants.NAME"),
        *iterate_settings(METHODS["sbt"], "atep.methods.NAME"),
    ):
        sections[section].append([f"`{name}`", value, description])
    return "".join(
        f"\n## {f'`{section}`' if section else 'Top level'}\n\n"
        + format_table(["Setting", "Value", "Meaning"], rows)
        for section, rows in sections.items()
    )


def format_scale_differences():
    values = defaultdict(list)
    for scale in get_args(Scale):
        for section, name, value, _ in iterate_settings(load_config({"scale": scale})):
            values[f"`{section}.{name}`"].append(value)
    del values["`.scale`"]
    rows = [[name, *row] for name, row in values.items() if len(set(row)) > 1]
    return "\n" + format_table(["Setting", *get_args(Scale)], rows)


def format_claims(claims):
    def format_row(claim):
        condition = f"{'>' if claim.side == 'above' else '<'} {claim.threshold:g}"
        published = "" if claim.published is None else f"{claim.published:.3f}"
        return [claim.text, claim.statistic, condition, published]

    return "".join(
        f"\n### {topic}\n\n"
        + format_table(["Test", "Statistic", "Holds if", "Published"], map(format_row, rows))
        for topic, rows in groupby(claims, lambda claim: claim.topic)
    )


def format_commands():
    command = [sys.executable, "-m", "typer", "openended.cli", "utils", "docs"]
    options = ["--name", "openended", "--title", "Commands"]
    return subprocess.check_output([*command, *options], encoding="utf-8").rstrip() + "\n"


def render_pages():
    """Return the text of each page with its generated part renewed, by path."""
    parts = {
        "settings.md": f"\n## Where the scales differ\n{format_scale_differences()}"
        + format_all_settings(),
        "claims.md": f"\n## HOLMES\n{format_claims(holmes.CLAIMS)}"
        f"\n## ATEP\n{format_claims(atep.CLAIMS)}",
        "commands.md": format_commands(),
    }
    return {
        DOCS / name: (DOCS / name).read_text("utf-8").partition(MARK)[0] + MARK + text
        for name, text in parts.items()
    }


if __name__ == "__main__":
    for path, text in render_pages().items():
        path.write_text(text, "utf-8")
