#pragma once

#include <atomic>
#include <memory>

namespace dojo {

/// A value that is worked out when it is first needed, by any thread. It takes no lock, so it is
/// safe across fork(). A copy starts empty.
template <class Value>
class Memo {
 public:
  Memo() = default;
  Memo(const Memo& /*other*/) {}
  Memo& operator=(const Memo&) = delete;
  ~Memo() { delete value_.load(); }

  template <class Compute>
  const Value& get(const Compute& compute) const {
    const Value* known = value_.load();
    if (known != nullptr) return *known;
    auto fresh = std::make_unique<const Value>(compute());
    return value_.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
  }

 private:
  mutable std::atomic<const Value*> value_ = nullptr;
};

}  // namespace dojo
