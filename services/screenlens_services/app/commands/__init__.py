"""The CLI commands that need the services: `serve`, `engines` and `keys`.

`screenlens.cli.plugins` loads them from `app`. They import the services only when they run.
"""

import typer

from screenlens_services.app.commands import engines, keys, serve

app = typer.Typer(rich_markup_mode=None)
app.command()(serve.serve)
app.add_typer(engines.app, name="engines")
app.add_typer(keys.app, name="keys")
