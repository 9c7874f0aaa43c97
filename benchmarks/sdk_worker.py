"""Runs SDK calls for `benchmarks.releases`, in the Python environment of any release.

The optional argument is a models directory. Each line of standard input is a JSON array of a method
name, an image path and keyword arguments. Each line of standard output is a JSON array of the
serialised response in Base64, and the call's wall-clock and CPU seconds.
"""

import base64
import json
import sys
import tempfile
import time
from pathlib import Path

from screenlens import Client


def main(models_directory: str | None = None) -> None:
    with (
        tempfile.TemporaryDirectory() as library,
        Client(library=library, models=models_directory) as client,
    ):
        for method, path, options in map(json.loads, sys.stdin):
            image = Path(path).read_bytes()
            wall_start, cpu_start = time.perf_counter(), time.process_time()
            response = getattr(client, method)(image, **options)
            seconds = time.perf_counter() - wall_start, time.process_time() - cpu_start
            # The result of `index` is not a message.
            content = b"" if method == "index" else response.SerializeToString()
            encoded = base64.b64encode(content).decode()
            print(json.dumps([encoded, *seconds]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
