"""Client-side load balancing across the replicas of a backend service."""

import random
import socket
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from grpc_health.v1 import health_pb2, health_pb2_grpc

from screenlens.common.credentials import Credentials
from screenlens.common.errors import Overloaded, ScreenlensError, Unavailable
from screenlens.common.grpc_client import GrpcChannel, RetryingStub, ServerAddress

REFRESH_INTERVAL_SECONDS = 2.0
_MAX_ATTEMPTS = 3


class LoadBalancedStub(RetryingStub):
    """Sends each call to the ready replica with the fewest active calls from this gateway.

    gRPC's own balancer resolves a name again only when a connection drops, so it would not find new
    replicas, and it may retry on the replica that has just rejected the call.

    Args:
        addresses: Comma-separated addresses. Each IP address of a host name is a replica.
        services: The services that the replicas implement. The first is health-checked.
        credentials: The credentials for every replica.
    """

    def __init__(
        self, addresses: str, services: Sequence[ServiceDescriptor], credentials: Credentials
    ) -> None:
        super().__init__(addresses, services)
        self._credentials = credentials
        self._addresses = [ServerAddress.parse(address.strip()) for address in addresses.split(",")]
        for address in self._addresses:
            # Report invalid credentials at start-up instead of on the first call.
            GrpcChannel(address, credentials).close()
        self._lock = threading.Lock()
        self._refresh_lock = threading.Lock()
        self._closed = threading.Event()
        self._channels: dict[tuple[ServerAddress, str], GrpcChannel] = {}
        self._draining_channels: list[GrpcChannel] = []
        self._ready_channels: set[GrpcChannel] = set()
        self._active_call_counts: Counter[GrpcChannel] = Counter()
        self._health_error_suffix = ""
        self._is_watching = False

    def load(self) -> None:
        """Discover the replicas, and raise `Unavailable` if none has loaded its models yet."""
        self._refresh_replicas()
        if not self._ready_channels:
            name = self.services[0].full_name
            raise Unavailable(f"no {name} is ready at {self.address}{self._health_error_suffix}")

    def close(self) -> None:
        """Stop refreshing the replicas and close every channel."""
        self._closed.set()
        with self._refresh_lock:
            for channel in (*self._channels.values(), *self._draining_channels):
                channel.close()

    @contextmanager
    def _acquire_channel(self, tried: Sequence[GrpcChannel]) -> Iterator[GrpcChannel]:
        if not self._is_watching:
            self._refresh_replicas()
        with self._lock:
            if not self._channels:
                raise Unavailable(f"no address was found for {self.address}")
            channel = min(
                self._channels.values(),
                key=lambda candidate: (
                    candidate in tried,
                    candidate not in self._ready_channels,
                    self._active_call_counts[candidate],
                    random.random(),
                ),
            )
            self._active_call_counts[channel] += 1
        try:
            yield channel
        finally:
            with self._lock:
                self._active_call_counts -= Counter([channel])

    def _has_other_channel(
        self, method: MethodDescriptor, error: ScreenlensError, tried: Sequence[GrpcChannel]
    ) -> bool:
        """Return whether to retry on another replica.

        An `Overloaded` call never started. An `Unavailable` one may have taken effect, so it is
        retried only if the method is idempotent.
        """
        is_retryable = isinstance(error, Unavailable) and method.GetOptions().idempotency_level
        with self._lock:
            if isinstance(error, Unavailable):
                self._ready_channels.discard(tried[-1])
            untried_channels = set(self._channels.values()).difference(tried)
        allowed = isinstance(error, Overloaded) or is_retryable
        return bool(allowed and untried_channels) and len(tried) < _MAX_ATTEMPTS

    def _watch_replicas(self) -> None:
        while not self._closed.wait(REFRESH_INTERVAL_SECONDS):
            self._refresh_replicas()

    def _refresh_replicas(self) -> None:
        """Resolve the addresses, check each replica's health and close drained channels."""
        with self._refresh_lock:
            if self._closed.is_set():
                return
            channels = {
                replica: self._channels.get(replica)
                or GrpcChannel(replica[0], self._credentials, resolved_address=replica[1])
                for address in self._addresses
                for replica in self._resolve_addresses(address)
            }
            ready = self._check_health([*channels.values()])
            with self._lock:
                self._draining_channels += [
                    channel
                    for replica, channel in self._channels.items()
                    if replica not in channels
                ]
                self._channels, self._ready_channels = channels, ready
                idle = [
                    channel
                    for channel in self._draining_channels
                    if not self._active_call_counts[channel]
                ]
            for channel in idle:
                self._draining_channels.remove(channel)
                channel.close()
            if not self._is_watching:
                self._is_watching = True
                threading.Thread(target=self._watch_replicas, name="replicas", daemon=True).start()

    def _resolve_addresses(self, address: ServerAddress) -> list[tuple[ServerAddress, str]]:
        try:
            address_infos = socket.getaddrinfo(
                address.host.strip("[]"), address.port, type=socket.SOCK_STREAM
            )
        except (OSError, UnicodeError):
            # Keep the known replicas, which are likely to outlast a DNS failure.
            return [replica for replica in self._channels if replica[0] == address]
        hosts = {str(info[4][0]) for info in address_infos}
        return [(address, f"[{host}]" if ":" in host else host) for host in hosts]

    def _check_health(self, channels: Sequence[GrpcChannel]) -> set[GrpcChannel]:
        """Return the channels whose replicas report SERVING."""
        request = health_pb2.HealthCheckRequest(service=self.services[0].full_name)
        stubs = (health_pb2_grpc.HealthStub(channel.channel) for channel in channels)
        futures = [stub.Check.future(request, timeout=REFRESH_INTERVAL_SECONDS) for stub in stubs]  # type: ignore[attr-defined]
        ready, self._health_error_suffix = set(), ""
        for channel, future in zip(channels, futures, strict=True):
            try:
                if future.result().status == health_pb2.HealthCheckResponse.SERVING:
                    ready.add(channel)
            except grpc.RpcError as failure:
                self._health_error_suffix = f": {failure.details()}"
        return ready
