"""The little of PyTorch that a call uses. On the stand-in, CUDA memory is the host's."""

import contextlib
import types

import numpy as np

float32, uint8, bfloat16 = np.dtype("f4"), np.dtype("u1"), object()
autograd = types.SimpleNamespace(graph=None, forward_ad=types.SimpleNamespace(_current_level=-1))
_C = None
events = []


class Tensor:
    requires_grad = False

    def __init__(self, array, device="cuda:0"):
        self.array, self.device = array, device
        self.dtype, self.shape = array.dtype, array.shape
        self.is_cpu, self.is_cuda = device == "cpu", device != "cpu"

    def data_ptr(self):
        return self.array.ctypes.data

    def is_contiguous(self):
        return self.array.flags.c_contiguous

    def is_neg(self):
        return False

    def is_conj(self):
        return False

    def stride(self):
        return tuple(step // self.array.itemsize for step in self.array.strides)

    def new_empty(self, shape, dtype):
        events.append(f"allocate {shape}")
        return Tensor(np.empty(shape, dtype), self.device)

    def copy_(self, other):
        events.append("copy")
        self.array[...] = other.array


def from_numpy(array):
    return Tensor(array, "cpu")


def is_grad_enabled():
    return False


@contextlib.contextmanager
def _on_device(device):
    events.append(f"enter {device}")
    yield
    events.append("leave")


cuda = types.SimpleNamespace(
    device=_on_device, current_stream=lambda device: types.SimpleNamespace(cuda_stream=0)
)
