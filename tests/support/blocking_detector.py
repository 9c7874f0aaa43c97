"""A fake detector service whose requests block until a test releases them."""

import threading

from screenlens.v1 import detector_pb2


class BlockingDetector:
    """Sets `entered` on each request, then blocks until `released` is set, for at most 20 s."""

    def __init__(self, *, released=False):
        self.entered, self.released, self.calls = threading.Event(), threading.Event(), []
        if released:
            self.released.set()

    def load(self): ...
    def close(self): ...
    def ReadElements(self, request, call): ...

    def FindElements(self, request, call):
        self.time_given = call.check_deadline()
        self.calls.append(call)
        self.entered.set()
        self.released.wait(20)
        if request.image == b"crash":
            raise KeyError("a secret")
        return detector_pb2.FindElementsResponse(layout={"width": 7})
