"""One interface to the arrays of NumPy, PyTorch, CuPy and other libraries that speak DLPack.

No library but NumPy is imported here: whoever holds an array has imported its library.
"""

import ctypes
import math
import sys
from types import ModuleType
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from . import _header
from ._errors import InputError

Shape = tuple[int, ...]


class Stream(NamedTuple):
    """A CUDA stream."""

    handle: int = 0  # the default stream
    owner: object = None  # keeps it alive


class Array:
    """An array that holds real numbers, in the memory of the host or of an NVIDIA GPU."""

    __slots__ = ("gpu", "library", "shape", "value")

    def __init__(self, value: Any, library: ModuleType, gpu: int | None) -> None:
        self.value, self.library, self.gpu = value, library, gpu
        self.shape: Shape = tuple(value.shape)

    def holding(self, value: Any) -> Self:
        """Wraps another array of the same library and device."""
        return type(self)(value, self.library, self.gpu)

    @property
    def itemsize(self) -> int:
        """4 for float32, 8 for float64, and 0 for any type that must be converted."""
        dtype = self.value.dtype
        return 4 if dtype == self.library.float32 else 8 if dtype == self.library.float64 else 0

    @property
    def widest_itemsize(self) -> int:
        """That of the library's widest real numbers."""
        return 8

    @property
    def requires_grad(self) -> bool:
        return False

    def _dtype(self, itemsize: int) -> Any:
        return self.library.float64 if itemsize == 8 else self.library.float32

    def dense(self, shape: Shape, precision: int, *, copy: bool = False) -> Self:
        """Broadcast to `shape`, in C order, and of size `precision` unless it has an itemsize."""
        raise NotImplementedError

    def empty(self, shape: Shape, precision: int) -> Self:
        """A new dense array of the same library and device."""
        dtype = self._dtype(precision)
        return self.holding(self.library.empty(shape, dtype=dtype, device=self.value.device))

    def stream(self) -> Stream:
        """The library's current stream on the array's device."""
        return Stream()

    def address(self, stream: int) -> int:
        """That of a dense array, which is then ready for work that is queued on `stream`."""
        raise NotImplementedError

    def describe(self, stream: int) -> _header.Array:
        """A dense array as the C library takes it. Keep `self` for as long as that is in use."""
        count = math.prod(self.shape)
        return _header.Array(self.address(stream), count, self.itemsize, self.gpu is not None)

    def to_numpy(self) -> Any:
        return np.asarray(self.value)

    def equals(self, other: "Array") -> bool:
        """Whether two dense arrays are alike in kind, place and contents."""
        mine = self.library, self.gpu, self.shape, self.itemsize
        theirs = other.library, other.gpu, other.shape, other.itemsize
        return mine == theirs and self._has_contents_of(other)

    def _has_contents_of(self, other: "Array") -> bool:
        return bool(self.library.all(self.value == other.value))

    def summed_to(self, shape: Shape) -> Any:
        """The transpose of broadcasting an array of `shape` to this one's."""
        if shape == self.shape:
            return self.value
        padded = (1,) * (len(self.shape) - len(shape)) + shape
        axes = tuple(axis for axis, size in enumerate(padded) if size != self.shape[axis])
        total = self.library.sum(self.value, axis=axes, keepdims=True) if axes else self.value
        return self.library.reshape(total, shape)


class NumPyArray(Array):
    __slots__ = ()

    def dense(self, shape: Shape, precision: int, *, copy: bool = False) -> Self:
        value, itemsize = self.value, self.itemsize
        if shape != self.shape:
            value = np.broadcast_to(value, shape)
        elif itemsize and value.flags.c_contiguous and value.flags.aligned and not copy:
            return self
        return self.holding(np.array(value, self._dtype(itemsize or precision), order="C"))

    def empty(self, shape: Shape, precision: int) -> Self:
        return self.holding(np.empty(shape, self._dtype(precision)))

    def address(self, stream: int) -> int:
        return int(self.value.ctypes.data)


class Tensor(Array):
    """A tensor of PyTorch."""

    __slots__ = ()

    @property
    def requires_grad(self) -> bool:
        return bool(self.value.requires_grad)

    def dense(self, shape: Shape, precision: int, *, copy: bool = False) -> Self:
        is_plain = self.itemsize and self.value.is_contiguous() and not self.value.is_neg()
        if is_plain and shape == self.shape and not copy:
            return self
        result = self.empty(shape, self.itemsize or precision)
        result.value.copy_(self.value.detach())
        return result

    def stream(self) -> Stream:
        return Stream(self.library.cuda.current_stream(self.gpu).cuda_stream)

    def address(self, stream: int) -> int:
        if self.gpu is not None:
            current = self.library.cuda.current_stream(self.gpu)
            if current.cuda_stream != stream:
                current.synchronize()
        return int(self.value.data_ptr())

    def to_numpy(self) -> Any:
        return self.dense(self.shape, 8).value.detach().cpu().numpy()

    def _has_contents_of(self, other: Array) -> bool:
        return bool(self.value.equal(other.value))


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_uint64),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint32),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )


_open_capsule = ctypes.PYFUNCTYPE(ctypes.POINTER(_DLTensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_CUDA_HOST, _DLPACK_CUDA_MANAGED = 1, 2, 3, 13
_DLPACK_DEFAULT_STREAM = 1


class DLPackArray(Array):
    """An array of a library that follows the array API standard, such as JAX."""

    __slots__ = ()

    @property
    def widest_itemsize(self) -> int:
        # JAX has float64 only if that is turned on, and then it is the default.
        return 8 if self.library.asarray(0.0).dtype == self.library.float64 else 4

    def dense(self, shape: Shape, precision: int, *, copy: bool = False) -> Self:
        # The standard says nothing of strides, but a new array with one axis has no gaps.
        xp, dtype = self.library, self._dtype(self.itemsize or precision)
        flat = xp.reshape(xp.broadcast_to(self.value, shape), (-1,))
        return self.holding(xp.reshape(xp.asarray(flat, dtype=dtype) * 1, shape))

    def address(self, stream: int) -> int:
        consumer = None if self.gpu is None else stream or _DLPACK_DEFAULT_STREAM
        capsule = self.value.__dlpack__(stream=consumer)
        tensor = _open_capsule(capsule, b"dltensor").contents
        return int(tensor.data + tensor.byte_offset)

    def to_numpy(self) -> Any:
        return np.from_dlpack(self.value) if self.gpu is None else np.asarray(self.value)


class CuPyArray(DLPackArray):
    """CuPy works on its current device, whatever the array's."""

    __slots__ = ()

    def dense(self, shape: Shape, precision: int, *, copy: bool = False) -> Self:
        with self.value.device:
            value = self.library.broadcast_to(self.value, shape)
            dtype = self._dtype(self.itemsize or precision)
            return self.holding(value.astype(dtype, order="C", copy=copy))

    def empty(self, shape: Shape, precision: int) -> Self:
        with self.value.device:
            return self.holding(self.library.empty(shape, self._dtype(precision)))

    def stream(self) -> Stream:
        with self.value.device:
            current = self.library.cuda.get_current_stream()
        return Stream(current.ptr, current)

    def to_numpy(self) -> Any:
        return self.value.get()


def _not_real(name: str, value: Any) -> InputError:
    return InputError(f"{name}: must hold real numbers, not {value.dtype}")


def _wrap_tensor(name: str, value: Any, torch: ModuleType) -> Array:
    if value.is_complex() or value.dtype == torch.bool:
        raise _not_real(name, value)
    if not (value.is_cuda or value.is_cpu) or value.layout != torch.strided:
        raise InputError(f"{name}: must be a dense tensor on the CPU or on a CUDA device")
    if torch.autograd.forward_ad.unpack_dual(value).tangent is not None:
        raise InputError(f"{name}: has a forward-mode tangent; use Linearization.born for that")
    return Tensor(value, torch, value.get_device() if value.is_cuda else None)


def _wrap_dlpack(name: str, value: Any) -> Array:
    kind, index = value.__dlpack_device__()
    if kind not in (_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_CUDA_HOST, _DLPACK_CUDA_MANAGED):
        raise InputError(f"{name}: must be on the CPU or on a CUDA device")
    if "complex" in str(value.dtype) or "bool" in str(value.dtype):
        raise _not_real(name, value)
    gpu = index if kind in (_DLPACK_CUDA, _DLPACK_CUDA_MANAGED) else None
    if (cupy := sys.modules.get("cupy")) and isinstance(value, cupy.ndarray):
        return CuPyArray(value, cupy, gpu)
    if not hasattr(value, "__array_namespace__"):
        raise InputError(f"{name}: its library follows no array API; convert it with from_dlpack")
    return DLPackArray(value, value.__array_namespace__(), gpu)


def wrap(name: str, value: Any) -> Array:
    """The argument `name`. Numbers and lists become NumPy arrays; arrays are not copied."""
    if not isinstance(value, np.ndarray):
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            return _wrap_tensor(name, value, torch)
        if hasattr(value, "__dlpack_device__") and not isinstance(value, np.generic):
            return _wrap_dlpack(name, value)
    elif type(value) is not np.ndarray and np.ma.is_masked(value):
        raise InputError(f"{name}: has masked elements; give them values with its `filled` method")
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name}: is not an array of numbers: {error}") from None
    if array.dtype.kind not in "fiu":
        raise _not_real(name, array)
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    return NumPyArray(array, np, None)


def broadcasts(shape: Shape, to: Shape) -> bool:
    return shape == to or (
        len(shape) <= len(to)
        and all(size in (1, full) for size, full in zip(shape[::-1], to[::-1], strict=False))
    )


def constant_copy(name: str, value: Any) -> NDArray[np.float64]:
    """A read-only copy in NumPy of an argument that has no gradient."""
    given = wrap(name, value)
    if given.requires_grad:
        raise InputError(f"{name}: requires grad, but wavesim has no gradient for it")
    copy = np.array(given.to_numpy(), np.float64, order="C")
    copy.flags.writeable = False
    return copy
