"""The page that the gateway serves: plain modules and style sheets, with no build step."""

from pathlib import Path

FILES = Path(__file__).parent / "files"
