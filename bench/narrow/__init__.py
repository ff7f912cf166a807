"""Narrow types: quantised, bf16 and f16 models, and matrix products, against their peers."""

import os

# Otherwise the peers report their use over the network. This must come before they are imported.
os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
