"""Server logging, as plain text or as one line of JSON for each record."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Literal

request_id: ContextVar[str] = ContextVar("request_id", default="")
request_logger = logging.getLogger("screenlens.requests")
"""Logs each request with its `fields`. No record contains an image, a file name or a secret."""


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "message": record.getMessage(),
            "request_id": request_id.get(),
            "traceback": record.exc_info and self.formatException(record.exc_info),
            **getattr(record, "fields", {}),
        }
        return json.dumps(
            {name: value for name, value in fields.items() if value not in ("", None)}
        )


def configure_logging(log_format: Literal["text", "json"]) -> None:
    """Log to standard error at level INFO. Per-request records are logged only as JSON."""
    handler = logging.StreamHandler()
    text_formatter = logging.Formatter("%(asctime)s %(levelname)s %(message)s")
    handler.setFormatter(_JsonFormatter() if log_format == "json" else text_formatter)
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.captureWarnings(True)
    request_logger.setLevel(logging.INFO if log_format == "json" else logging.WARNING)
