"""The `openended` command. Each subcommand imports what it needs when it runs, to start fast."""

import typer

from openended.base.allocator import retain_freed_memory
from openended.base.errors import exit_on_user_error
from openended.cli import count, evolve, explore, visualization, workflow

app = typer.Typer(
    help="Open-ended discovery: IMGEP-HOLMES on Lenia, and ATEP on a bipedal walker.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    workflow.reproduce,
    workflow.estimate,
    workflow.prune,
    explore.explore,
    evolve.evolve,
    count.count,
    visualization.view,
    visualization.render,
    visualization.export,
):
    app.command()(command)


def main() -> None:
    retain_freed_memory()
    with exit_on_user_error():
        app()
