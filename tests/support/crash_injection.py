"""Kills a writer process at random times while it indexes, deletes and reindexes."""

import multiprocessing
import random
import time
from collections import Counter
from contextlib import closing, suppress

from screenlens_services.indexer.storage.base import StaleSnapshot
from screenlens_services.indexer.storage.factory import open_library
from screenlens_services.runtime.device import CPU
from tests.support import synthetic_library
from tests.support.synthetic_library import LATER_MODELS, MODELS


def _get_models(library):
    return library.describe().state.models


def _get_searchable_numbers(library):
    """Retry as the indexer does, since the first search may repair an interrupted write."""
    with suppress(StaleSnapshot):
        return set(synthetic_library.search_numbers(library, 0, models=_get_models(library)))
    return set(synthetic_library.search_numbers(library, 0, models=_get_models(library)))


def _run_writer(location, seed, live_numbers, sender):
    """Run random operations. Send each to `sender` before it starts, and None after it ends."""
    if isinstance(location, str):
        from screenlens_services.indexer.storage.milvus import state

        # Otherwise the barrier of a reindex that was killed would block this writer.
        state.WRITE_BARRIER_SECONDS = 0
    library, rng = open_library(location, CPU), random.Random(seed)
    for number in range(seed * 1000 + 1, seed * 1000 + 999):
        models = _get_models(library)
        operation = rng.choices(["add", "delete", "move"], [4, max(0, len(live_numbers) - 3), 2])[0]
        number = rng.choice(sorted(live_numbers - {0})) if operation == "delete" else number
        sender.send((operation, number))
        if operation == "add":
            image = bytes([number % 256]) * rng.choice([9, 200_000])
            library.add_screens(
                [synthetic_library.build_screen(number, models=models, image=image)], models
            )
        elif operation == "delete":
            library.delete_screens([str(number)])
        else:
            synthetic_library.run_reindex(library, LATER_MODELS if models == MODELS else MODELS)
        sender.send(None)
        live_numbers ^= {number} if operation != "move" else set()


def run_crash_trials(location, kill_count, max_lifetime_seconds):
    """Kill `kill_count` writers, checking after each that no acknowledged change was lost.

    Each writer runs for a random time of up to `max_lifetime_seconds`.

    Returns:
        How many kills interrupted each type of operation.
    """
    context, rng = multiprocessing.get_context("forkserver"), random.Random(0)
    context.set_forkserver_preload([__name__, "screenlens_services.indexer.storage.milvus.store"])
    # A writer on a busy machine may be killed before it has added any screen to delete.
    live_numbers, interrupted_counts = set(range(0, 12_000, 1000)), Counter()
    with closing(open_library(location, CPU)) as library:
        screens = [synthetic_library.build_screen(number, image=b"0") for number in live_numbers]
        library.add_screens(screens, MODELS)
    for seed in range(kill_count):
        receiver, sender = context.Pipe(duplex=False)
        writer = context.Process(target=_run_writer, args=(location, seed, live_numbers, sender))
        writer.start()
        sender.close()
        pending = receiver.recv()
        time.sleep(rng.uniform(0, max_lifetime_seconds))
        writer.kill()
        writer.join()
        assert writer.exitcode == -9
        for message in _drain_messages(receiver):
            if message is None and pending[0] != "move":
                live_numbers ^= {pending[1]}
            pending = message
        operation, uncertain_number = pending or ("nothing", -1)
        interrupted_counts[operation] += 1
        with closing(open_library(location, CPU)) as library:
            assert _get_searchable_numbers(library) - {uncertain_number} == live_numbers - {
                uncertain_number
            }
            listed_numbers = {int(screen.id) for screen in library.list_screens(0, 999)}
            assert listed_numbers - {uncertain_number} == live_numbers - {uncertain_number}
            for number in listed_numbers:
                image = library.get_contents(str(number), include_image=True).image
                assert len(image) in (1, 9, 200_000)
            if uncertain_number in listed_numbers and operation != "move":
                library.delete_screens([str(uncertain_number)])
            live_numbers -= {uncertain_number}
    return interrupted_counts


def _drain_messages(receiver):
    try:
        while True:
            yield receiver.recv()
    except (EOFError, OSError):
        return
