#include "core/interpreter/memory.h"

#include <algorithm>
#include <utility>

#include "support/text.h"

namespace dojo {

std::vector<std::int64_t> subscripts_of(std::int64_t position,
                                        const std::vector<std::int64_t>& shape) {
  std::vector<std::int64_t> subscripts(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    subscripts[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return subscripts;
}

std::string element_name(const std::string& buffer, const std::vector<std::int64_t>& subscripts) {
  return subscripts.empty() ? buffer : buffer + bracketed(subscripts);
}

Memory::Memory(std::string name, Array array, bool written)
    : name_(std::move(name)), array_(std::move(array)), written_(array_.count(), written) {}

std::int64_t Memory::position(const std::vector<std::int64_t>& subscripts,
                              Location location) const {
  const std::vector<std::int64_t>& shape = array_.shape();
  std::int64_t flat = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (subscripts[axis] < 0 || subscripts[axis] >= shape[axis]) {
      fail_at(location, "{} is out of bounds: {} has shape {}", element_name(name_, subscripts),
              name_, bracketed(shape));
    }
    flat = (flat * shape[axis]) + subscripts[axis];
  }
  return flat;
}

Scalar Memory::read(std::int64_t position, Location location) const {
  if (!written_[position]) {
    fail_at(location, "{} is read but was never written",
            element_name(name_, subscripts_of(position, array_.shape())));
  }
  if (is_float(type())) return {.real = array_.real(position)};
  return {.integer = array_.integer(position)};
}

void Memory::write(std::int64_t position, Scalar value) {
  if (is_float(type())) {
    array_.set_real(position, value.real);
  } else {
    array_.set_integer(position, value.integer);
  }
  written_[position] = true;
}

std::optional<std::string> Memory::first_unwritten() const {
  const auto found = std::find(written_.begin(), written_.end(), false);
  if (found == written_.end()) return std::nullopt;
  return element_name(name_, subscripts_of(found - written_.begin(), array_.shape()));
}

}  // namespace dojo
