"""Admission control: limits concurrent requests by their pixel counts, and rejects the excess."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from screenlens.common.errors import Overloaded
from screenlens_services.imaging.decode import read_pixel_count
from screenlens_services.runtime.cpu_quota import count_usable_cores

MEGAPIXELS_PER_CORE = 8
_MIN_COST_PIXELS = 1_000_000
_DRAWING_PIXELS = 4_000_000
_REQUEST_BYTES_PER_PIXEL = 4
_RETRY_SECONDS = 0.1


@dataclass
class _PixelPool:
    pixels: int = 0


@dataclass
class Reservation:
    """What one admitted request is charged, and to which pool."""

    pool: _PixelPool
    pixels: int = 0


class AdmissionController:
    """Admits a request while the pixels already admitted to its pool are under the budget.

    A PDF or SVG can run until its time limit whatever its size. These drawings have a separate
    pool, so slow ones cannot take the capacity of other requests.

    Args:
        megapixels: Each pool's budget. Defaults to `MEGAPIXELS_PER_CORE` for each core.
        has_remote_backends: Whether this is a standalone gateway. It mostly waits for other
            services, so its limits assume 16 cores.

    Attributes:
        waiting_count: The number of admitted requests that are waiting for a slot.
    """

    def __init__(
        self, megapixels: float | None = None, *, has_remote_backends: bool = False
    ) -> None:
        cores = 16 if has_remote_backends else count_usable_cores()
        self._pixel_budget = round((megapixels or MEGAPIXELS_PER_CORE * cores) * 1e6)
        self._slots = threading.Semaphore(8 * cores if has_remote_backends else 2 * cores + 4)
        self._changed = threading.Condition()
        self._default_pool, self._drawing_pool = _PixelPool(), _PixelPool()
        self.waiting_count = 0

    @property
    def admitted_pixels(self) -> int:
        """The pixels currently reserved in both pools."""
        return self._default_pool.pixels + self._drawing_pool.pixels

    def check_capacity(self) -> None:
        """Raise `Overloaded` if the server is full, so that a request need not be read."""
        self._check_pool(self._default_pool, 0)

    @contextmanager
    def admit_request(self, byte_count: int) -> Iterator[Reservation]:
        """Charge a request that has arrived for its size, before it is parsed.

        Raises:
            Overloaded: The server is full.
        """
        reservation = Reservation(self._default_pool)
        self._extend_reservation(
            reservation, reservation.pool, byte_count // _REQUEST_BYTES_PER_PIXEL
        )
        try:
            yield reservation
        finally:
            self._release(reservation)

    def reserve_image(self, reservation: Reservation, image: bytes) -> None:
        """Increase `reservation` to the cost of `image`, or raise `Overloaded`."""
        self._extend_reservation(reservation, *self._estimate_cost(image))

    @contextmanager
    def wait_for_capacity(self, image: bytes) -> Iterator[None]:
        """Reserve the cost of a stream's `image` for the block, waiting instead of rejecting it."""
        pool, pixels = self._estimate_cost(image)
        reservation = Reservation(pool)
        with self._changed:
            self._changed.wait_for(lambda: pool.pixels < self._pixel_budget)
            self._extend_reservation(reservation, pool, pixels)
        try:
            yield
        finally:
            self._release(reservation)

    @contextmanager
    def acquire_slot(self, reservation: Reservation) -> Iterator[None]:
        """Limit the requests that run at once. A drawing mostly waits for its worker process."""
        if reservation.pool is self._drawing_pool:
            yield
            return
        with self._changed:
            self.waiting_count += 1
        with self._slots:
            with self._changed:
                self.waiting_count -= 1
            yield

    def _estimate_cost(self, image: bytes) -> tuple[_PixelPool, int]:
        pixels = read_pixel_count(image) if image else 0
        if pixels is None:
            return self._drawing_pool, _DRAWING_PIXELS
        return self._default_pool, pixels

    def _extend_reservation(self, reservation: Reservation, pool: _PixelPool, pixels: int) -> None:
        # At most half of the budget, so that one huge image does not exclude every other.
        pixels = max(_MIN_COST_PIXELS, reservation.pixels, min(pixels, self._pixel_budget // 2))
        if pool is not reservation.pool or pixels > reservation.pixels:
            with self._changed:
                self._check_pool(pool, reservation.pixels if pool is reservation.pool else 0)
                self._release(reservation)
                reservation.pool, reservation.pixels = pool, pixels
                pool.pixels += pixels

    def _check_pool(self, pool: _PixelPool, reserved_pixels: int) -> None:
        if pool.pixels - reserved_pixels >= self._pixel_budget:
            raise Overloaded("the server is at capacity", _RETRY_SECONDS)

    def _release(self, reservation: Reservation) -> None:
        with self._changed:
            reservation.pool.pixels -= reservation.pixels
            self._changed.notify_all()
