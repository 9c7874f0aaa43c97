"""The names of the parts that `analyze` can return."""

from collections.abc import Iterable

from screenlens.common.errors import InvalidInput
from screenlens.v1.gateway_pb2 import AnalyzeResponse

ANALYSIS_PARTS = tuple(
    field.name for field in AnalyzeResponse.DESCRIPTOR.oneofs_by_name["result"].fields
)


def require_parts(parts: Iterable[str]) -> None:
    """Raise `InvalidInput` if a name is not in `ANALYSIS_PARTS`."""
    for part in parts:
        if part not in ANALYSIS_PARTS:
            raise InvalidInput(f"part must be one of {', '.join(ANALYSIS_PARTS)}, not {part!r:.40}")
