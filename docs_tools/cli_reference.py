"""Render the CLI reference from the Typer apps."""

import html
from collections.abc import Iterator

import typer
from typer.core import TyperCommand, TyperGroup

from screenlens.cli.app import app
from screenlens_training import commands

# The main app forwards these commands' arguments to the training package.
_TRAINING_APPS = {("train",): commands.train, ("eval",): commands.evaluate}


def list_commands() -> dict[tuple[str, ...], TyperCommand]:
    """Return every leaf command, keyed by its path, such as ("library", "list")."""
    return dict(_iter_commands(typer.main.get_command(app), ()))


def _iter_commands(
    command: TyperCommand | TyperGroup, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], TyperCommand]]:
    if path in _TRAINING_APPS:
        command = typer.main.get_command(_TRAINING_APPS[path])
    if isinstance(command, TyperGroup):
        context = command.context_class(command)
        for name in command.list_commands(context):
            yield from _iter_commands(command.get_command(context, name), (*path, name))
    else:
        yield path, command


def render_cli_reference() -> str:
    """Return Markdown with a section for each command: usage, example and options."""
    return "\n".join(_render_command(*item) for item in sorted(list_commands().items()))


def _render_command(path: tuple[str, ...], command: TyperCommand) -> str:
    name = " ".join(path)
    context = command.context_class(command, info_name=f"screenlens {name}")
    description, _, example = command.help.partition("Example: ")
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    lines = [f"### {name}\n", f"`{usage}`\n", html.escape(description, quote=False)]
    lines += [f"```sh\n{example.strip()}\n```\n", "| Parameter | Description |", "|---|---|"]
    for record in filter(None, (param.get_help_record(context) for param in command.params)):
        syntax, help_text = (html.escape(text, quote=False).replace("|", r"\|") for text in record)
        lines.append(f"| <code>{syntax}</code> | {help_text} |")
    return "\n".join(lines) + "\n"
