#include "binding/dlpack.h"

#include <nanobind/ndarray.h>

#include <map>

#include "support/error.h"

namespace dojo::python {
namespace {

std::optional<Type> type_in_dlpack(const nb::dlpack::dtype& dtype) {
  using Code = nb::dlpack::dtype_code;
  static const std::map<Code, std::string> kLetters{{Code::Int, "i"},
                                                    {Code::UInt, "u"},
                                                    {Code::Float, "f"},
                                                    {Code::Bfloat, "bf"},
                                                    {Code::Complex, "c"}};
  const auto code = static_cast<Code>(dtype.code);
  if (code == Code::Bool && dtype.bits == 8) return Type::Bool;
  if (!kLetters.contains(code) || dtype.lanes != 1) return std::nullopt;
  return type_named(kLetters.at(code) + std::to_string(dtype.bits));
}

template <class... Access>
std::optional<Operand> borrowed(nb::handle object, const std::string& name) {
  const auto array = std::make_shared<nb::ndarray<Access...>>();
  if (!nb::try_cast(object, *array, /*convert=*/false)) return std::nullopt;
  if (array->device_type() != nb::device::cpu::value)
    fail("{} is in a device's memory; move it to the CPU", name);
  Operand operand{
      .owner = nb::borrow(object),
      .loan = array,
      .type = type_in_dlpack(array->dtype()),
      .data = static_cast<std::byte*>(const_cast<void*>(static_cast<const void*>(array->data()))),
      .is_writable = sizeof...(Access) == 0};
  const auto width = static_cast<std::int64_t>(array->itemsize());
  operand.shape.assign(array->shape_ptr(), array->shape_ptr() + array->ndim());
  bool is_dense = true;
  std::int64_t elements = 1;
  for (std::size_t axis = array->ndim(); axis-- > 0;) {
    is_dense = is_dense && (operand.shape[axis] == 1 || array->stride(axis) == elements);
    elements *= operand.shape[axis];
  }
  for (std::size_t axis = 0; !is_dense && elements > 0 && axis < array->ndim(); ++axis) {
    operand.strides.push_back(array->stride(axis) * width);
  }
  return operand;
}

}  // namespace

std::optional<Operand> read_dlpack(nb::handle object, const std::string& name) {
  if (!nb::hasattr(object, "__dlpack__")) return std::nullopt;
  if (auto operand = borrowed<>(object, name)) return operand;
  if (auto operand = borrowed<nb::ro>(object, name)) return operand;
  fail("{} would not lend its memory through DLPack", name);
}

}  // namespace dojo::python
