#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "dojo/type.h"

namespace dojo {

/// A view of the caller's dense row-major array. A scalar has an empty shape.
class Tensor {
 public:
  /// Takes the type from the pointer. A kernel cannot write through a pointer to const.
  template <class T>
  Tensor(T* data, std::vector<std::int64_t> shape)
      : Tensor(type_of(data), data, std::move(shape)) {}

  /// For f16 and bf16, which C++ lacks, and for types that are known only at run time.
  template <class T>
  Tensor(Type type, T* data, std::vector<std::int64_t> shape)
      : type_(type), data_(data), shape_(std::move(shape)), is_writable_(!std::is_const_v<T>) {}

  Type type() const { return type_; }
  const void* data() const { return data_; }
  const std::vector<std::int64_t>& shape() const { return shape_; }
  bool is_writable() const { return is_writable_; }

 private:
  static Type type_of(const bool*) { return Type::Bool; }
  static Type type_of(const std::int8_t*) { return Type::I8; }
  static Type type_of(const std::uint8_t*) { return Type::U8; }
  static Type type_of(const std::int16_t*) { return Type::I16; }
  static Type type_of(const std::uint16_t*) { return Type::U16; }
  static Type type_of(const std::int32_t*) { return Type::I32; }
  static Type type_of(const std::uint32_t*) { return Type::U32; }
  static Type type_of(const std::int64_t*) { return Type::I64; }
  static Type type_of(const float*) { return Type::F32; }
  static Type type_of(const double*) { return Type::F64; }
  static Type type_of(const std::complex<float>*) { return Type::C64; }
  static Type type_of(const std::complex<double>*) { return Type::C128; }

  Type type_;
  const void* data_;
  std::vector<std::int64_t> shape_;
  bool is_writable_;
};

}  // namespace dojo
