"""Loads ONNX networks and runs them with OpenVINO (CPU) or TensorRT (GPU)."""
