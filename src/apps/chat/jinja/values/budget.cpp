#include "apps/chat/jinja/values/budget.h"

#include "support/error.h"

namespace dojo::chat::jinja {
namespace {

constexpr int kDeepestRecursion = 1000;
constexpr std::size_t kBytesPerStep = 32;

/// There is none while parsing, whose work is bounded by the length of the source.
thread_local Budget* current_budget = nullptr;

}  // namespace

Budget::Budget(Limits limits) : limits_(limits) { current_budget = this; }
Budget::~Budget() { current_budget = nullptr; }

void Budget::spend(std::size_t steps) {
  Budget* budget = current_budget;
  if (!budget) return;
  budget->used_.steps += static_cast<std::int64_t>(steps);
  if (budget->used_.steps > budget->limits_.steps) {
    fail("the template does not end within the limit of {} steps", budget->limits_.steps);
  }
}

void Budget::allocate(std::size_t bytes) {
  Budget* budget = current_budget;
  if (!budget) return;
  if (bytes > static_cast<std::size_t>(budget->limits_.bytes - budget->used_.bytes)) {
    fail("the template needs more memory than the limit of {} MiB", budget->limits_.bytes >> 20);
  }
  spend(1 + bytes / kBytesPerStep);
  budget->used_.bytes += static_cast<std::int64_t>(bytes);
}

void Budget::release(std::size_t bytes) {
  if (current_budget) current_budget->used_.bytes -= static_cast<std::int64_t>(bytes);
}

Budget::Level::Level() {
  spend();
  if (current_budget->depth_ == kDeepestRecursion) {
    fail("the template recurses beyond the limit of {} levels", kDeepestRecursion);
  }
  ++current_budget->depth_;
}

Budget::Level::~Level() { --current_budget->depth_; }

}  // namespace dojo::chat::jinja
