"""A detector whose outputs this version cannot use."""

import numpy as np
import pytest

from screenlens import Unusable
from screenlens.common.rpc import CallContext
from screenlens.v1.detector_pb2 import FindElementsRequest
from screenlens_services.imaging.preview import encode_png
from screenlens_services.runtime.network import Network


def test_missing_style_and_feature_outputs_get_a_clear_error(detector, monkeypatch):
    run_network = Network.run
    monkeypatch.setattr(Network, "run", lambda *arguments: run_network(*arguments)[:2])
    monkeypatch.setattr(Network, "select_gpu_backend", lambda *_: None)
    image = encode_png(np.random.default_rng(0).integers(0, 256, (96, 64, 3), np.uint8))
    with pytest.raises(Unusable, match=r"\.onnx lacks the `styles` and `features` outputs"):
        detector.FindElements(FindElementsRequest(image=image), CallContext(120))
