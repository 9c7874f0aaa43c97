"""Commands that other packages implement, imported only when one of them is used.

`serve`, `engines` and `keys` need the services, which a client-only install lacks. `train` and
`eval` need the training package, whose dependencies are optional.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

from screenlens.common.devices import DeviceName
from screenlens.common.errors import Unusable
from screenlens.sdk.local import require_services

SERVICE_COMMAND_SUMMARIES = {
    "serve": "Run a server, with the web UI.",
    "engines": "Manage the TensorRT engines for this machine's GPU.",
    "keys": "Create API keys for `serve --api-keys`.",
}
_PASSTHROUGH_SETTINGS = {
    "allow_extra_args": True,
    "ignore_unknown_options": True,
    "help_option_names": [],
}


class LazyCommandGroup(TyperGroup):
    """A root command group that replaces a service command's placeholder when it is looked up."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        """Return the command named `cmd_name`, or None.

        Raises:
            Unusable: It is a service command, and only the client is installed.
        """
        if cmd_name not in SERVICE_COMMAND_SUMMARIES:
            return super().get_command(ctx, cmd_name)
        require_services()
        from screenlens_services.app import commands

        return typer.main.get_group(commands.app).commands[cmd_name]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands with the placeholders' summaries, so that nothing is imported."""
        TyperGroup(commands=dict(self.commands)).format_commands(ctx, formatter)


def register_plugin_commands(app: typer.Typer) -> None:
    """Add the service and training commands to `app`, whose class must be `LazyCommandGroup`."""
    for name, summary in SERVICE_COMMAND_SUMMARIES.items():
        app.command(name, help=summary)(lambda: None)
    app.command("train", context_settings=_PASSTHROUGH_SETTINGS)(train)
    app.command("eval", context_settings=_PASSTHROUGH_SETTINGS)(evaluate)


def build_service_checks(models: Path | None, device: DeviceName) -> dict[str, Callable[[], str]]:
    """Return `doctor`'s checks of the in-process services, which must be installed."""
    from screenlens_services.app.diagnostics import build_local_checks

    return build_local_checks(models, device)


def train(context: typer.Context) -> None:
    """Train a model on your own labelled screens."""
    _run_training_command("train", context)


def evaluate(context: typer.Context) -> None:
    """Evaluate a model on labelled screens."""
    _run_training_command("evaluate", context)


def _run_training_command(name: str, context: typer.Context) -> None:
    """Pass the unparsed arguments to the command group `screenlens_training.commands.<name>`."""
    try:
        from screenlens_training import commands

        commands.enable_progress_logging()
        getattr(commands, name)(context.args, prog_name=context.command_path)
    except ModuleNotFoundError as error:
        raise Unusable(
            f"this needs the module {error.name}: install Screenlens with its train extra, "
            'as in pip install ".[train]"'
        ) from None
