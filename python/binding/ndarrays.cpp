#include "binding/ndarrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <type_traits>

#include "support/error.h"
#include "support/text.h"

namespace dojo::python {
namespace {

static_assert(std::is_same_v<npy_intp, std::int64_t>);

constexpr std::int64_t kAlignment = 64;

PyArrayObject* as_array(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

nb::object checked(PyObject* result) {
  if (result == nullptr) nb::raise_python_error();
  return nb::steal(result);
}

int type_number(Type type) {
  switch (type) {
    case Type::Bool: return NPY_BOOL;
    case Type::I4:
    case Type::U4: break;
    case Type::I8: return NPY_INT8;
    case Type::U8: return NPY_UINT8;
    case Type::BF16:
    case Type::I16: return NPY_INT16;
    case Type::U16: return NPY_UINT16;
    case Type::I32: return NPY_INT32;
    case Type::U32: return NPY_UINT32;
    case Type::I64: return NPY_INT64;
    case Type::F16: return NPY_FLOAT16;
    case Type::F32: return NPY_FLOAT32;
    case Type::F64: return NPY_FLOAT64;
    case Type::C64: return NPY_COMPLEX64;
    case Type::C128: return NPY_COMPLEX128;
  }
  internal_error("unknown type");
}

std::optional<Type> type_of(PyArrayObject* array) {
  if (PyArray_ISBYTESWAPPED(array)) return std::nullopt;
  switch (PyArray_TYPE(array)) {
    case NPY_BOOL: return Type::Bool;
    case NPY_BYTE: return Type::I8;
    case NPY_UBYTE: return Type::U8;
    case NPY_SHORT: return Type::I16;
    case NPY_USHORT: return Type::U16;
    case NPY_INT: return Type::I32;
    case NPY_UINT: return Type::U32;
    case NPY_LONG:
    case NPY_LONGLONG: return Type::I64;
    case NPY_HALF: return Type::F16;
    case NPY_FLOAT: return Type::F32;
    case NPY_DOUBLE: return Type::F64;
    case NPY_CFLOAT: return Type::C64;
    case NPY_CDOUBLE: return Type::C128;
    default: return std::nullopt;
  }
}

/// An array over the operand's memory, which it does not keep alive.
nb::object view_of(const Operand& operand) {
  return checked(PyArray_New(&PyArray_Type, static_cast<int>(operand.shape.size()),
                             operand.shape.data(), type_number(*operand.type),
                             operand.strides.empty() ? nullptr : operand.strides.data(),
                             operand.data, 0, NPY_ARRAY_WRITEABLE, nullptr));
}

std::int64_t padded_bytes(Type type, std::span<const std::int64_t> shape) {
  if (std::ranges::count(shape, 0) > 0) return kAlignment;
  std::int64_t bytes = byte_size(type);
  bool overflows = false;
  for (const std::int64_t extent : shape) {
    overflows = __builtin_mul_overflow(bytes, extent, &bytes) || overflows;
  }
  if (overflows || __builtin_add_overflow(bytes, kAlignment, &bytes)) {
    fail("an array {}{} is too large to exist", type_name(type), bracketed(shape));
  }
  return bytes;
}

/// NumPy's allocator caches small blocks and asks for huge pages, but aligns only to 16 bytes.
nb::object new_block(npy_intp bytes) { return checked(PyArray_SimpleNew(1, &bytes, NPY_UINT8)); }

}  // namespace

void import_numpy() {
  if (_import_array() < 0) nb::raise_python_error();
}

std::optional<Operand> read_ndarray(nb::handle object, const std::string& name) {
  if (!PyArray_Check(object.ptr())) return std::nullopt;
  if (!PyArray_CheckExact(object.ptr()) &&
      nb::isinstance(object, nb::module_::import_("numpy.ma").attr("MaskedArray"))) {
    fail("{0} is a masked array, and the kernel would ignore its mask; pass {0}.filled(value)",
         name);
  }
  PyArrayObject* const array = as_array(object);
  const int rank = PyArray_NDIM(array);
  Operand operand{.owner = nb::borrow(object),
                  .type = type_of(array),
                  .data = static_cast<std::byte*>(PyArray_DATA(array)),
                  .shape = {PyArray_DIMS(array), PyArray_DIMS(array) + rank},
                  .is_writable = PyArray_ISWRITEABLE(array) != 0};
  if (!PyArray_IS_C_CONTIGUOUS(array)) {
    operand.strides.assign(PyArray_STRIDES(array), PyArray_STRIDES(array) + rank);
  }
  return operand;
}

nb::object RecentBlocks::take(std::int64_t bytes) {
  constexpr std::int64_t kSmallestKept = 64 << 10;
  if (bytes < kSmallestKept) return new_block(bytes);
  for (const nb::object& block : blocks_) {
    const bool is_idle = block.is_valid() && Py_REFCNT(block.ptr()) == 1;
    if (is_idle && PyArray_NBYTES(as_array(block)) == bytes) return block;
  }
  nb::object block = new_block(bytes);
  blocks_ = {block, blocks_[0]};
  return block;
}

Operand allocate_ndarray(Type type, std::span<const std::int64_t> shape, RecentBlocks* recent) {
  const std::int64_t bytes = padded_bytes(type, shape);
  nb::object block = recent ? recent->take(bytes) : new_block(bytes);
  auto* const start = static_cast<std::byte*>(PyArray_DATA(as_array(block)));
  const std::uintptr_t padding = (0 - reinterpret_cast<std::uintptr_t>(start)) % kAlignment;

  Operand operand{.type = type, .data = start + padding, .shape = {shape.begin(), shape.end()}};
  operand.owner = view_of(operand);
  if (PyArray_SetBaseObject(as_array(operand.owner), block.release().ptr()) < 0) {
    nb::raise_python_error();
  }
  return operand;
}

void copy_elements(const Operand& from, const Operand& to) {
  if (std::ranges::count(from.shape, 0) > 0) return;
  if (PyArray_CopyInto(as_array(view_of(to)), as_array(view_of(from))) < 0) {
    nb::raise_python_error();
  }
}

nb::object to_numpy_scalar(const Operand& array) {
  return checked(PyArray_ToScalar(array.data, as_array(array.owner)));
}

nb::object from_numpy_scalar(nb::handle object) {
  if (!PyArray_IsScalar(object.ptr(), Generic)) return nb::borrow(object);
  return object.attr("item")();
}

}  // namespace dojo::python
