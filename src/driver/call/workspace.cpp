#include "driver/call/workspace.h"

#include <array>
#include <atomic>

#include "support/error.h"

namespace dojo {
namespace {

auto& idle_workspaces() {
  static constinit std::array<std::atomic<Array*>, 64> idle{};
  return idle;
}

}  // namespace

Workspace::Workspace(std::size_t bytes) {
  if (bytes == 0) return;
  for (std::atomic<Array*>& place : idle_workspaces()) {
    if (place.load(std::memory_order_relaxed) == nullptr) continue;
    memory_.reset(place.exchange(nullptr));
    if (memory_) break;
  }
  if (memory_ && memory_->bytes() >= bytes) return;
  memory_.reset();  // A larger one takes its place.
  if (bytes > static_cast<std::size_t>(highest_integer(Type::I64))) {
    fail("not enough memory: the kernel's workspace is too large at these sizes");
  }
  memory_ = std::make_unique<Array>(Type::U8, std::vector{static_cast<std::int64_t>(bytes)});
}

Workspace::~Workspace() {
  if (!memory_) return;
  Array* const offered = memory_.release();
  for (std::atomic<Array*>& place : idle_workspaces()) {
    Array* vacant = nullptr;
    if (place.compare_exchange_strong(vacant, offered)) return;
  }
  delete offered;
}

void free_idle_workspaces() {
  for (std::atomic<Array*>& place : idle_workspaces()) {
    delete place.exchange(nullptr);
  }
}

}  // namespace dojo
