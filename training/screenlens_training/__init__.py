"""Training, export and evaluation of the models.

Requires the `train` extra. The services never import this package.
"""

import os

# These variables are read when their library is imported, so they must be set first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# Busy-waiting OpenMP threads slow training severely when another process shares the CPU.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# A hub mirror's environment may set a timeout of decades, which overflows httpx2's poll().
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 0) > 86_400:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "86400"
