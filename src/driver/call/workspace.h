// Scratch memory that calls hand on to later calls, so that it is allocated and paged in once.
#pragma once

#include <memory>

#include "support/array.h"

namespace dojo {

/// Borrowed for one call from a pool that all libraries share, so a process holds the largest
/// workspace, and not their sum. The pool takes no lock, which fork() could leave held.
class Workspace {
 public:
  explicit Workspace(std::size_t bytes);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  /// Null if no bytes were asked for.
  void* data() const { return memory_ ? memory_->data() : nullptr; }

 private:
  std::unique_ptr<Array> memory_;
};

/// For when a library goes: it may be the one that needed so much.
void free_idle_workspaces();

}  // namespace dojo
