"""The settings under which every contender is timed, and every other tuner searches."""

import os
import sys
from pathlib import Path


def fair_environment(threads: int) -> dict[str, str]:
    # Inherited settings could hold a runtime to old instructions or to other thread counts.
    tuning = ("OPENBLAS_", "MKL_", "OMP_", "GOMP_", "KMP_", "ATEN_", "ONEDNN_", "DNNL_")
    tuners = ("TVM_", "HL_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(tuning + tuners)}
    environment |= {
        "OMP_NUM_THREADS": str(threads),
        "OPENBLAS_NUM_THREADS": str(threads),
        "TVM_NUM_THREADS": str(threads),
        "HL_NUM_THREADS": str(threads),
        # TVM would set the affinity of the thread that all contenders share.
        "TVM_BIND_THREADS": "0",
        # LLVM's OpenMP spins for 200 ms. This bridges calls as well, and ends a turn sooner.
        "KMP_BLOCKTIME": "20",
        # Freed memory stays in the process, so a fresh result costs no page faults.
        "MALLOC_MMAP_MAX_": "0",
        "MALLOC_TRIM_THRESHOLD_": str(1 << 40),
        # Scraps of aligned allocations in this cache would keep a freed block from being reused.
        "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
        # Otherwise whoever reuses the memory of a NumPy array gets huge pages by luck.
        "NUMPY_MADVISE_HUGEPAGE": "0",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        # Otherwise the peers report their use over the network.
        "OPENVINO_TELEMETRY_OPTOUT": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }
    # What torch.compile builds is tied to its environment's paths, so it is kept there.
    environment.setdefault("TORCHINDUCTOR_CACHE_DIR", str(Path(sys.prefix) / "torch-compile-cache"))
    # Without this, conda-forge's torch.compile cannot load vector code and settles for scalar.
    sleef = Path(sys.prefix) / "lib" / "libsleef.so"
    if sleef.exists():
        environment["LD_PRELOAD"] = str(sleef)
    return environment
