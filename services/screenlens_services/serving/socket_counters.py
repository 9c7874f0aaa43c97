"""Reads the kernel's byte counters for TCP connections that gRPC's C core owns.

gRPC reports nothing until a message is complete, so only these counters distinguish a slow upload
from a stalled one. Windows cannot list a process's sockets, and has no counters here.
"""

import os
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from urllib.parse import unquote

# The socket option, and the offsets of its counters of bytes sent and received.
if sys.platform == "darwin":
    _OPTION, _LAYOUT = 0x106, struct.Struct("=64xQ16xQ")  # tcp_connection_info, in netinet/tcp.h
    _DESCRIPTOR_DIRECTORY = "/dev/fd"
else:
    _OPTION, _LAYOUT = 11, struct.Struct("=120xQQ")  # tcp_info, in linux/tcp.h
    _DESCRIPTOR_DIRECTORY = "/proc/self/fd"


class ByteCounts(NamedTuple):
    """The total bytes that one connection has sent and received."""

    sent: int
    received: int


class SocketCounters:
    """Reads the byte counters of the connections accepted on the listening port `port`."""

    def __init__(self) -> None:
        self.port = 0
        self._descriptors: dict[tuple[str, int], int] = {}

    def read_counts(self, peers: set[str]) -> dict[str, ByteCounts]:
        """Return the counters of each peer that has any.

        Args:
            peers: Addresses in gRPC's form, such as `ipv4:127.0.0.1:5000`.
        """
        counts = self._read_known_connections(peers)
        if len(counts) < len(peers):
            self._descriptors = self._list_connections()
            counts |= self._read_known_connections(peers - counts.keys())
        return counts

    def _read_known_connections(self, peers: set[str]) -> dict[str, ByteCounts]:
        counts = {}
        for peer in peers:
            host, _, port = unquote(peer).partition(":")[2].rpartition(":")
            with suppress(KeyError, ValueError, OSError, struct.error):
                address = _normalize_address(host.strip("[]"), int(port))
                with _wrap_descriptor(self._descriptors[address]) as connection:
                    # The descriptor may have been reused since it was listed.
                    if self._get_peer_address(connection) == address:
                        data = connection.getsockopt(socket.IPPROTO_TCP, _OPTION, _LAYOUT.size)
                        # Sandboxed kernels such as gVisor leave the counters at 0.
                        if (peer_counts := ByteCounts(*_LAYOUT.unpack(data))).received:
                            counts[peer] = peer_counts
        return counts

    def _list_connections(self) -> dict[tuple[str, int], int]:
        descriptors = {}
        with suppress(OSError):
            for descriptor in map(int, os.listdir(_DESCRIPTOR_DIRECTORY)):  # noqa: PTH208
                with suppress(OSError), _wrap_descriptor(descriptor) as connection:
                    if address := self._get_peer_address(connection):
                        descriptors[address] = descriptor
        return descriptors

    def _get_peer_address(self, connection: socket.SocketType) -> tuple[str, int] | None:
        is_internet = connection.family in (socket.AF_INET, socket.AF_INET6)
        if is_internet and connection.getsockname()[1] == self.port:
            return _normalize_address(*connection.getpeername()[:2])
        return None


def _normalize_address(host: str, port: int) -> tuple[str, int]:
    return host.removeprefix("::ffff:").partition("%")[0], port


@contextmanager
def _wrap_descriptor(descriptor: int) -> Iterator[socket.SocketType]:
    """Wrap `descriptor` without owning it. Raises OSError if it is not a socket."""
    connection = socket.SocketType(fileno=descriptor)
    try:
        yield connection
    finally:
        connection.detach()
