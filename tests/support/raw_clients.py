"""HTTP and gRPC clients that send exactly the bytes a test specifies, to a server on loopback."""

import socket
import struct

_DATA, _HEADERS, _RST_STREAM, _SETTINGS = 0, 1, 3, 4
_END_STREAM, _ACK, _END_HEADERS = 1, 1, 4
_MAX_FRAME_BYTES = 2**14


def connect(address):
    return socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])), 30)


def start_http_upload(url, method, length, data):
    """Send the headers of a body of `length` bytes, then `data`. Return the socket."""
    connection = connect(url)
    head = f"POST /v1/{method} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    connection.sendall(head.encode() + data)
    return connection


def read_until_closed(connection):
    chunks = []
    try:
        while chunk := connection.recv(2**20):
            chunks.append(chunk)
    except ConnectionError:
        pass
    return b"".join(chunks)


def encode_field(number, payload):
    """Encode a length-delimited protobuf field, with `number` under 16."""
    header, length = bytearray([number << 3 | 2]), len(payload)
    while length >= 0x80:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length]) + payload


def create_oversized_search():
    """Serialize a 72 MiB SearchRequest whose layout has only empty elements."""
    return encode_field(3, encode_field(4, b"") * (36 * 2**20 - 8))


def frame_message(message):
    return struct.pack(">BI", 0, len(message)) + message


class RawGrpcCall:
    """One call on its own HTTP/2 connection. It never opens its receive window."""

    def __init__(self, address, path, data=b"", window_bytes=2**16 - 1):
        self.connection = connect(address)
        self._reader = self.connection.makefile("rb")
        headers = {
            ":method": "POST",
            ":scheme": "http",
            ":path": path if path.startswith("/") else f"/screenlens.v1.GatewayService/{path}",
            ":authority": "localhost",
            "content-type": "application/grpc",
            "te": "trailers",
        }
        block = "".join(f"\0{len(k):c}{k}{len(v):c}{v}" for k, v in headers.items()).encode()
        self.connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self._send_frame(_SETTINGS, 0, 0, struct.pack(">HI", 4, window_bytes))
        self._send_frame(_SETTINGS, _ACK, 0, b"")
        self._send_frame(_HEADERS, _END_HEADERS, 1, block)
        self.send_data(data)

    def send_data(self, data):
        for start in range(0, len(data), _MAX_FRAME_BYTES):
            self._send_frame(_DATA, 0, 1, data[start : start + _MAX_FRAME_BYTES])

    def read_response(self):
        return next(
            payload for frame_type, _, payload in self._read_frames() if frame_type == _DATA
        )

    def read_trailers(self):
        """Return the frame that ends the call. gRPC sends header values uncompressed."""
        return next(
            payload
            for frame_type, flags, payload in self._read_frames()
            if frame_type == _RST_STREAM or (frame_type == _HEADERS and flags & _END_STREAM)
        )

    def close(self):
        self._reader.close()
        self.connection.close()

    def _read_frames(self):
        while True:
            length, frame_type, flags, _ = struct.unpack(">IBBI", b"\0" + self._reader.read(9))
            yield frame_type, flags, self._reader.read(length)

    def _send_frame(self, frame_type, flags, stream_id, payload):
        header = struct.pack(">IBBI", len(payload), frame_type, flags, stream_id)[1:]
        self.connection.sendall(header + payload)
