#include "support/interruption.h"

#include <utility>

namespace dojo {
namespace {

thread_local std::function<bool()> host_is_interrupted;

}  // namespace

InterruptionScope::InterruptionScope(std::function<bool()> is_interrupted)
    : outer_(std::exchange(host_is_interrupted, std::move(is_interrupted))) {}

InterruptionScope::~InterruptionScope() { host_is_interrupted = std::move(outer_); }

void throw_if_interrupted() {
  if (host_is_interrupted && host_is_interrupted()) throw Interrupted();
}

}  // namespace dojo
