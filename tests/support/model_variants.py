"""Model directories that behave as the bundled one does, but have other fingerprints."""

import shutil

from screenlens_services.runtime import model_files


def copy_models_with_new_fingerprint(directory, model_name, marker):
    """Copy the bundled models to `directory`, and add the byte `marker` to one model's file."""
    shutil.copytree(model_files.BUNDLED_MODELS_DIRECTORY, directory)
    # An ONNX file is a protobuf message, so appending a field changes its `doc_string`.
    with (directory / f"{model_name}.onnx").open("ab") as file:
        file.write(b"\x32\x01" + marker)
    return directory
