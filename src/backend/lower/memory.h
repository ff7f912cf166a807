// Lowering loads, stores and declarations.
#pragma once

#include "backend/lower/scope.h"

namespace dojo::lowering {

/// Where the lanes of one register find their elements.
struct Place {
  code::Address address;
  /// The step from lane to lane, unless there is a vector of `offsets` from the address.
  Index stride;
  code::Value offsets;

  code::Value pointer(const Index& further = 0) const;
};

/// The element's position in its buffer's memory.
Index offset_of(const Access& access, const Scope& scope);
Place place_of(const Access& access, const Scope& scope);
bool varies(const Access& access, const Scope& scope);

code::Value load_value(const Expr& read, const Scope& scope);
/// Stores a value that has all the scope's lanes. The access is taken to be in bounds.
void store_value(const Access& target, const code::Value& value, bool stream, const Scope& scope);

/// It leaves out what is known, so that a row picked by data needs one test and no mask.
Expr in_bounds(const Access& access, const Scope& scope);
/// Notes an error if the access is out of bounds in a lane that runs.
void report_bad_subscripts(const Access& access, const Scope& scope);

/// A shape that holds the buffer in every iteration of the loops around it.
std::vector<Index> steady_shape(const Buffer& buffer, const Facts& facts);

/// Puts a temporary that a GPU's kernels pass to each other in the workspace, and returns its
/// region.
int allocate_for_all_kernels(const Buffer& buffer, const Scope& scope);

/// Where in a block each array that it declares is last used, after which others may have its
/// memory.
class LastUses {
 public:
  explicit LastUses(const Block& block);
  bool is_over(const std::string& buffer, std::ptrdiff_t position) const {
    return positions_.at(buffer) < position;
  }

 private:
  std::map<std::string, std::ptrdiff_t> positions_;
};

/// Holds a temporary's memory until it is destroyed.
class Allocation {
 public:
  Allocation(const Buffer& buffer, bool per_thread, const Scope& scope);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  const std::string& name() const { return name_; }
  bool has_region() const { return region_.has_value(); }

 private:
  Context& context_;
  std::string name_;
  std::optional<int> region_;
  std::int64_t stack_bytes_ = 0;
};

}  // namespace dojo::lowering
