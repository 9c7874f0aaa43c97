"""Launch Chromium for tests of the web UI."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

DROP_FILE_SCRIPT = """([how, base64, name]) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name));
  window.droppedAt = performance.now();
  dispatchEvent(how === "drop"
    ? new DragEvent(how, {dataTransfer: transfer})
    : new ClipboardEvent(how, {clipboardData: transfer}));
}"""
"""JavaScript that dispatches a drop or paste event with a file."""


@contextmanager
def launch_browser() -> Iterator[Browser]:
    """Yield a headless Chromium that resolves only loopback host names."""
    loopback_only_flag = (
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    )
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", loopback_only_flag]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
