"""The location of the workflow's files."""

from pathlib import Path


def get_project_directory() -> Path:
    """Return the directory with the Snakefile and `config/`, in the wheel or the checkout."""
    package = Path(__file__).parents[1]
    return package / "_project" if (package / "_project").is_dir() else package.parents[1]
