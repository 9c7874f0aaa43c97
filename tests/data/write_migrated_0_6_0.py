"""Write the libraries in migrated-by-0.6.0/: format 3, but indexed with older models.

Run it once, with the Python of a checkout of Screenlens 0.6.0, whose tests/stored/ has the inputs:

    python write_migrated_0_6_0.py CHECKOUT/tests/stored OUTPUT_DIRECTORY

tagged.sqlite3 is a format 1 library in which 0.6.0 tagged one screen. half-reindexed.sqlite3 is a
format 2 library whose reindex 0.6.0 stopped after one screen.
"""

import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from screenlens import Client
from screenlens_services.gateway import reindexer


def tag_first_screen(client):
    client.tag(client.screens()[0].id, "approved")


def reindex_one_screen(client):
    def interrupt(done, total):
        raise InterruptedError

    reindexer.STEP_SECONDS = 0
    with suppress(InterruptedError):
        client.reindex(progress=interrupt)


def write_library(input_path, output_path, modify):
    with tempfile.TemporaryDirectory() as directory:
        database_path = shutil.copy(input_path, Path(directory, "library.sqlite3"))
        with Client(library=directory) as client:
            modify(client)
        shutil.copy(database_path, output_path)


if __name__ == "__main__":
    input_directory, output_directory = map(Path, sys.argv[1:])
    output_directory.mkdir(exist_ok=True)
    for input_name, output_name, modify in [
        ("release-0.1.0.sqlite3", "tagged.sqlite3", tag_first_screen),
        ("release-0.2.0.sqlite3", "half-reindexed.sqlite3", reindex_one_screen),
    ]:
        write_library(input_directory / input_name, output_directory / output_name, modify)
