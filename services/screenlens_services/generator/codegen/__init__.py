"""Code generation from a view tree and its screenshot. Each module of `writers` is a target."""

import importlib
import pkgutil

from screenlens.common.errors import InvalidInput
from screenlens_services.core.instrumentation import time_stage
from screenlens_services.generator.codegen import writers
from screenlens_services.generator.view_tree.node import ViewNode
from screenlens_services.imaging.pixels import Pixels


def list_targets() -> tuple[str, ...]:
    """Return the names of the targets, such as "html", in alphabetical order."""
    return tuple(sorted(module.name for module in pkgutil.iter_modules(writers.__path__)))


@time_stage("code")
def write_code(root: ViewNode, pixels: Pixels, style: str, target: str) -> dict[str, bytes]:
    """Generate source files that render like the screenshot.

    Args:
        root: The view tree, with boxes in image pixels.
        pixels: The RGB screenshot, shape (height, width, 3), uint8.
        style: "mobile", "web" or "sketch".
        target: One of `list_targets()`.

    Returns:
        The content of each file by its relative path, with the main file first.

    Raises:
        InvalidInput: If `target` is unknown.
    """
    if target not in list_targets():
        raise InvalidInput(f"the target must be one of {', '.join(list_targets())}, not {target!r}")
    writer = importlib.import_module(f"{writers.__name__}.{target}")
    files: dict[str, bytes] = writer.write(root, pixels, style)
    return files
