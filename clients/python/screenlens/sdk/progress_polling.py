"""Drives long-running library work, of which the gateway does one step for each RPC."""

from collections.abc import Awaitable, Callable

from screenlens.sdk.connection import Connection
from screenlens.v1.common_pb2 import ReindexProgress

ProgressCallback = Callable[[int, int], object]
"""Called with the number of screens done and the total number."""

_POLL_INTERVAL_SECONDS = 0.25


async def poll_until_finished(
    connection: Connection,
    run_step: Callable[[], Awaitable[ReindexProgress]],
    progress: ProgressCallback | None,
) -> None:
    """Await `run_step` until it reports `finished`, and call `progress` after each change."""
    previous_state = None
    while not (previous_state and previous_state.finished):
        state = await run_step()
        if state == previous_state:
            await connection.sleep(_POLL_INTERVAL_SECONDS)  # Another thread is doing the work.
        elif progress and state.total:
            progress(state.done, state.total)
        previous_state = state
