// Where the temporaries of a GPU's kernel live.
#pragma once

#include "backend/lower/statements.h"

namespace dojo::lowering {

/// Adds them to a Launch. While it exists, the context points to it.
class KernelMemory {
 public:
  KernelMemory(code::Launch& launch, const Index& points, const Block& body, const Setting& host);
  KernelMemory(const KernelMemory&) = delete;
  KernelMemory& operator=(const KernelMemory&) = delete;
  ~KernelMemory() { context_.kernel = nullptr; }

  const code::Launch& launch() const { return launch_; }
  bool is_joint(const std::string& buffer) const { return joint_.contains(buffer); }

  /// A copy for each team of so many threads, or one for the block if the array is joint. It is in
  /// shared memory if that has room and the team has several threads, and else in the workspace.
  void allocate(const Buffer& buffer, int team_threads, const Facts& facts);
  /// Where a team of threads puts its partial results to join them.
  code::Value scratch(Type type);

  /// Several threads use some array, which the block's next point of the grid would use again.
  bool has_common_arrays() const { return has_common_arrays_; }
  /// For how many blocks the workspace has room, if they need any.
  std::optional<std::int64_t> most_blocks() const { return most_blocks_; }
  /// Fails if the target has too little shared memory.
  void require_room() const;

 private:
  void add_shared(const std::string& name, Type type, std::int64_t elements);

  code::Launch& launch_;
  Context& context_;
  /// The grid's points, if they depend on nothing but sizes.
  std::optional<Index> points_;
  Names joint_;
  /// What the joint arrays and the scratch leave for other arrays.
  std::int64_t spare_bytes_ = 0;
  std::int64_t shared_bytes_ = 0;
  std::map<Type, std::string> scratch_;
  std::optional<std::int64_t> most_blocks_;
  bool has_common_arrays_ = false;
};

}  // namespace dojo::lowering
