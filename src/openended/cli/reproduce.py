"""Running Snakemake on the packaged workflow."""

import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from snakemake.cli import main as snakemake

from openended.base.project import get_project_directory
from openended.base.runtime import get_thread_count
from openended.config.names import resolve_name
from openended.config.workflow import load_workflow_config
from openended.config.yaml_files import read_yaml

TARGETS = ("all", "holmes", "atep")


def run_workflow(
    target: str, settings: Mapping[str, str], configfile: Path | None, cores: int | None
) -> Path:
    """Bring `target` and its report up to date, and return the report's path."""
    target = resolve_name(target, TARGETS, "target")
    config = load_workflow_config(read_yaml(configfile) if configfile else {}, settings)
    with TemporaryDirectory() as directory:
        arguments = build_snakemake_arguments(target, settings, configfile, cores, Path(directory))
        try:
            # In this process, so that killing the command leaves no Snakemake behind.
            snakemake(arguments)
        except SystemExit as exit_request:
            if exit_request.code:
                raise
    return config.results / ("report.html" if target == "all" else f"report-{target}.html")


def build_snakemake_arguments(
    target: str,
    changes: Mapping[str, Any],
    configfile: Path | None,
    cores: int | None,
    temporary_directory: Path,
) -> list[str]:
    """Return the arguments that run `target` with `changes` applied after `configfile`."""
    # Not through --config, which parses an output such as 1e3 or "a: b" as YAML.
    changes_file = temporary_directory / "changes.json"
    changes_file.write_text(json.dumps(dict(changes), ensure_ascii=False), "utf-8")
    project = get_project_directory()
    return [
        resolve_name(target, TARGETS, "target"),
        *("--snakefile", str(project / "Snakefile")),
        *("--workflow-profile", str(project / "workflow" / "profiles" / "default")),
        *("--cores", str(cores or get_thread_count())),
        *("--configfile", *(str(file) for file in (configfile, changes_file) if file)),
    ]
