"""The worker process: runs PDFium, libheif and resvg on requests from `worker_pool`.

A small file can crash these libraries or keep them busy for hours, and only a process can be
killed. This script imports nothing from Screenlens, and each library on first use, so that it
starts quickly. Its arguments are the parent's pid and, in seconds, a limit on any one request.

Requests and responses have the same framing: a line of JSON, `[payload_size, fields]`, then the
payload. A request's fields are `operation`, a method of `_Decoders`, and that method's keyword
arguments. A response's fields are the method's, or `error` and `error_type`.
"""

import base64
import ctypes
import faulthandler
import io
import json
import os
import signal
import sys
import threading
from contextlib import closing, suppress
from queue import SimpleQueue
from typing import IO, Any, NoReturn

Message = tuple[dict[str, Any], bytes]
"""The fields and the payload of a request or a response."""

_PR_SET_PDEATHSIG = 1


def read_message(stream: IO[bytes]) -> Message:
    """Read one message from a buffered `stream`, or raise EOFError if it closes first."""
    header = stream.readline()
    if header.endswith(b"\n"):
        payload_size, fields = json.loads(header)
        if len(payload := stream.read(payload_size)) == payload_size:
            return fields, payload
    raise EOFError


def write_message(stream: IO[bytes], message: Message) -> None:
    """Write one message to a buffered `stream`, and flush it."""
    fields, payload = message
    stream.write(json.dumps([len(payload), fields]).encode() + b"\n")
    stream.write(payload)
    stream.flush()


class _Decoders:
    """The operations, and the PDF or HEIF file that stays open between requests."""

    def __init__(self) -> None:
        self._pdf_data = b""
        self._pdf: Any = None
        self._pdf_page: Any = None
        self._heif: Any = None

    def render_svg(self, source: bytes, **options: Any) -> Message:
        import resvg_py

        return {}, resvg_py.svg_to_bytes(source.decode(), **options)

    def open_pdf(self, data: bytes) -> Message:
        import pypdfium2 as pdfium

        if self._pdf is not None:
            self._pdf.close()
        # PDFium reads from this buffer for as long as the document is open.
        self._pdf, self._pdf_data = None, data
        # Given the bytes, pypdfium2 would leak a document with no pages and report a stale error.
        handle = pdfium.raw.FPDF_LoadMemDocument64(data, len(data), None)
        if not handle:
            encryption_errors = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
            if pdfium.raw.FPDF_GetLastError() in encryption_errors:
                raise ValueError("the PDF is protected by a password: save a copy without one")
            raise ValueError("the PDF is damaged")
        self._pdf = pdfium.PdfDocument(handle)
        self._pdf.init_forms()
        return {}, b""

    def count_pdf_pages(self, _: bytes) -> Message:
        return {"page_count": len(self._pdf)}, b""

    def load_pdf_page(self, _: bytes, page_number: int) -> Message:
        import pypdfium2 as pdfium

        if self._pdf_page is not None:
            self._pdf_page.close()
        try:
            self._pdf_page = self._pdf[page_number - 1]
        except pdfium.PdfiumError:
            raise ValueError(f"page {page_number} of the PDF is damaged") from None
        return {"size": self._pdf_page.get_size()}, b""

    def render_pdf_page(self, _: bytes, size: list[int], background_alpha: int) -> Message:
        import pypdfium2 as pdfium

        # Not `page.render`, which rounds up and so can leave a blank line along an edge.
        page = self._pdf_page
        with closing(pdfium.PdfBitmap.new_native(*size, pdfium.raw.FPDFBitmap_BGRA)) as bitmap:
            bitmap.fill_rect((255, 255, 255, background_alpha), 0, 0, *size)
            placement = (bitmap, page, 0, 0, *size, 0, pdfium.raw.FPDF_ANNOT)
            pdfium.raw.FPDF_RenderPageBitmap(*placement)
            if page.formenv:
                pdfium.raw.FPDF_FFLDraw(page.formenv, *placement)
            return {}, bitmap.buffer

    def open_heif(self, data: bytes) -> Message:
        import pi_heif

        pi_heif.options.THUMBNAILS = False
        pi_heif.options.DEPTH_IMAGES = pi_heif.options.AUX_IMAGES = False
        self._heif = pi_heif.open_heif(io.BytesIO(data), remove_stride=False)
        return {"size": self._heif.size}, b""

    def decode_heif(self, _: bytes) -> Message:
        heif, self._heif = self._heif, None
        # First, since decoding can change the size. A copy, since `heif` owns the buffer.
        samples = bytes(heif.data)
        profile = base64.b64encode(heif.info.get("icc_profile") or b"").decode()
        fields = {"size": heif.size, "mode": heif.mode, "stride": heif.stride, "profile": profile}
        return fields, samples


def _configure_process(parent_pid: int) -> None:
    """Let Ctrl-C and the parent's death end this process, even inside a native call."""
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent_pid:
            os._exit(0)
        # If memory runs out, the kernel should kill this process and not its parent.
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:  # noqa: PTH123
            file.write("1000")


def _read_requests(requests: SimpleQueue[Message]) -> NoReturn:
    """Queue requests, and exit when stdin closes, as it does when the parent dies."""
    try:
        while True:
            requests.put(read_message(sys.stdin.buffer))
    finally:
        os._exit(0)


def _handle_request(decoders: _Decoders, request: Message) -> Message:
    arguments, payload = request
    try:
        response: Message = getattr(decoders, arguments.pop("operation"))(payload, **arguments)
    except Exception as error:
        error_type = "ImportError" if isinstance(error, ImportError) else type(error).__name__
        return {"error": str(error).strip()[:200], "error_type": error_type}, b""
    return response


def _serve_requests(parent_pid: int, max_seconds: float) -> NoReturn:
    _configure_process(parent_pid)
    # Whatever a library prints must not corrupt the responses.
    responses = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    requests: SimpleQueue[Message] = SimpleQueue()
    threading.Thread(target=_read_requests, args=[requests], daemon=True).start()
    decoders = _Decoders()
    while True:
        request = requests.get()
        # resvg holds the GIL, which stalls `_read_requests`. This timer needs no GIL, so it ends
        # an orphan on the systems that have no parent-death signal.
        faulthandler.dump_traceback_later(max_seconds, exit=True)
        write_message(responses, _handle_request(decoders, request))
        faulthandler.cancel_dump_traceback_later()
        del request


if __name__ == "__main__":
    _serve_requests(int(sys.argv[1]), float(sys.argv[2]))
