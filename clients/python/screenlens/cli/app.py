"""The CLI's entry point. Slow modules are imported only when their command runs."""

import atexit
import gc
import threading
from typing import Annotated

import typer

from screenlens.cli import (
    alt_text,
    analyze,
    audit,
    demo,
    detect,
    doctor,
    index,
    library,
    parse,
    plugins,
    reindex,
    score,
    search,
    tree_and_code,
)
from screenlens.cli.output import run_app
from screenlens.common.version import __version__

app = typer.Typer(
    cls=plugins.LazyCommandGroup,
    help="Detect the elements of user interfaces, find similar ones, score them, draft their "
    "code, and check their accessibility.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    detect.detect,
    index.index,
    search.search,
    score.score,
    tree_and_code.tree,
    tree_and_code.code,
    alt_text.alt_text,
    audit.audit,
    parse.parse,
    analyze.analyze,
    demo.demo,
    doctor.doctor,
):
    app.command()(command)
app.command("complete", help=search.COMPLETE_HELP)(search.search)
app.command()(reindex.reindex)
app.add_typer(library.app, name="library")
plugins.register_plugin_commands(app)


@app.callback(invoke_without_command=True)
def _handle_global_options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
    """Run the `screenlens` command."""
    # Garbage collection during import and exit frees nothing, and costs 10% of a search's time.
    gc.disable()
    gc_timer = threading.Timer(1, gc.enable)
    gc_timer.daemon = True
    gc_timer.start()
    atexit.register(gc.freeze)
    run_app(app, "screenlens")
