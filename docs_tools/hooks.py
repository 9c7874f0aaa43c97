"""The MkDocs hook that replaces `<!-- generated: NAME -->` with a generated reference."""

import re

from docs_tools.cli_reference import render_cli_reference
from docs_tools.grpc_reference import render_grpc_reference

_RENDERERS = {"cli": render_cli_reference, "grpc": render_grpc_reference}


def on_page_markdown(markdown: str, **_: object) -> str:
    """Return a page's `markdown` with its markers expanded."""
    return re.sub(r"<!-- generated: (\w+) -->", lambda match: _RENDERERS[match[1]](), markdown)
