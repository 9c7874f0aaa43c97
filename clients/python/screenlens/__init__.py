"""The Screenlens SDK: element detection, search, scoring and code generation for UI images.

Start with `Client`, or `AsyncClient` under asyncio. The public names are imported on first use
(PEP 562), so importing `screenlens.common` or `screenlens.v1` does not load the SDK.
"""

from importlib import import_module
from typing import TYPE_CHECKING

# Relative, because flit reads the version by executing this file under another module name.
from .common.version import __version__ as __version__

__all__ = [
    "AsyncClient",
    "Boxes",
    "Client",
    "Credentials",
    "DeadlineExceeded",
    "Forbidden",
    "ImageLike",
    "IndexResult",
    "InvalidInput",
    "LanguageModel",
    "LimitExceeded",
    "NotFound",
    "Overloaded",
    "ScreenlensError",
    "Unauthenticated",
    "Unavailable",
    "Unusable",
]

_DEFINING_MODULES = {
    "AsyncClient": "sdk.async_client",
    "Boxes": "sdk.queries",
    "Client": "sdk.client",
    "Credentials": "common.credentials",
    "ImageLike": "common.image_input",
    "IndexResult": "sdk.bulk_index",
    "LanguageModel": "common.llm_config",
}
"""The module of each public name other than the errors, which are in `common.errors`."""

if TYPE_CHECKING:
    from screenlens.common.credentials import Credentials
    from screenlens.common.errors import (
        DeadlineExceeded,
        Forbidden,
        InvalidInput,
        LimitExceeded,
        NotFound,
        Overloaded,
        ScreenlensError,
        Unauthenticated,
        Unavailable,
        Unusable,
    )
    from screenlens.common.image_input import ImageLike
    from screenlens.common.llm_config import LanguageModel
    from screenlens.sdk.async_client import AsyncClient
    from screenlens.sdk.bulk_index import IndexResult
    from screenlens.sdk.client import Client
    from screenlens.sdk.queries import Boxes
else:
    # Hidden from type checkers, which would otherwise accept any attribute name.

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(f"{__name__}.{_DEFINING_MODULES.get(name, 'common.errors')}")
        value = globals()[name] = getattr(module, name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
