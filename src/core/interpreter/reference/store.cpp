#include "core/interpreter/reference/store.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "support/error.h"

namespace dojo::reference {
namespace {

/// Zeroed elements. Most of a large array is never touched, and then takes no memory.
template <class T>
std::shared_ptr<T> allocate_zeroed(std::int64_t count) {
  constexpr std::size_t kLeastMapped = std::size_t{1} << 20U;
  const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
  if (bytes < kLeastMapped) {
    if (void* memory = std::calloc(bytes + 1, 1)) {
      return {static_cast<T*>(memory), [](T* data) { std::free(data); }};
    }
  } else {
    constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, kFlags, -1, 0);
    if (memory != MAP_FAILED) {
      madvise(memory, bytes, MADV_NOHUGEPAGE);
      return {static_cast<T*>(memory), [bytes](T* data) { munmap(data, bytes); }};
    }
  }
  fail("not enough memory for a reference of {} elements", count);
}

template <class T, class Wide>
void widen(const Array& input, std::int64_t first, std::int64_t stride, int count,
           Wide* __restrict out) {
  const T* elements = reinterpret_cast<const T*>(input.data()) + first;
  if (stride == 1) {
    std::copy_n(elements, count, out);
    return;
  }
  for (int lane = 0; lane < count; ++lane) {
    out[lane] = elements[lane * stride];
  }
}

}  // namespace

Store::Store(Type type, std::vector<std::int64_t> shape)
    : type_(type), is_real_(is_float(type)), shape_(std::move(shape)), strides_(shape_.size()) {
  constexpr std::int64_t kMostElements = std::int64_t{1} << 48U;
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    strides_[axis] = count_;
    if (__builtin_mul_overflow(count_, shape_[axis], &count_) || count_ > kMostElements) {
      fail("an array is too large to check");
    }
  }
}

Store::Store(const Array& input) : Store(input.type(), input.shape()) { input_ = input; }

Store::Store(std::shared_ptr<Store> previous, std::optional<Deferred> deferred)
    : Store(previous->type_, previous->shape_) {
  previous_ = std::move(previous);
  deferred_ = std::move(deferred);
  depth_ = previous_->depth_ + 1;
  if (!deferred_) return;
  for (const std::shared_ptr<Store>& read : deferred_->frame.stores) {
    if (read) depth_ = std::max(depth_, read->depth_ + 1);
  }
}

void Store::read_input(std::int64_t first, std::int64_t stride, int count, Run& out) const {
  std::fill_n(out.error.begin(), count, 0.0);
  if (type_ == Type::F32) {
    widen<float>(*input_, first, stride, count, out.real.data());
  } else if (type_ == Type::F64) {
    widen<double>(*input_, first, stride, count, out.real.data());
  } else {
    for (int lane = 0; lane < count; ++lane) {
      out.set(lane, read_input(first + (lane * stride)));
    }
  }
}

Estimate Store::read_input(std::int64_t position) const {
  if (is_real_) return {.real = input_->real(position)};
  return {.integer = input_->integer(position)};
}

void Store::allocate() {
  cells_ = allocate_zeroed<Cell>(count_);
  states_ = allocate_zeroed<State>(count_);
}

void Store::forget(std::int64_t first, std::int64_t count) {
  if (!states_) allocate();
  std::fill_n(states_.get() + first, count, State::Unknown);
}

}  // namespace dojo::reference
