"""Reads Android view hierarchy dumps, and scales them to their screenshots."""

from screenlens_services.hierarchy.dump import (
    MAX_BYTES,
    MAX_DEPTH,
    MAX_NODES,
    InvalidDumpError,
    UnknownDumpFormatError,
)
from screenlens_services.hierarchy.read import hierarchy_from_json, read_hierarchy
from screenlens_services.hierarchy.widgets import Box, Hierarchy, Widget

__all__ = [
    "MAX_BYTES",
    "MAX_DEPTH",
    "MAX_NODES",
    "Box",
    "Hierarchy",
    "InvalidDumpError",
    "UnknownDumpFormatError",
    "Widget",
    "hierarchy_from_json",
    "read_hierarchy",
]
