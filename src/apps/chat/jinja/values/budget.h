// Limits on a rendering's work, memory and depth. They are counted, so no machine differs.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace dojo::chat::jinja {

struct Limits {
  std::int64_t steps = 0;
  /// Held at one time.
  std::int64_t bytes = 0;
};

/// While one exists, this thread's work on values is charged to it. Values made under it must be
/// destroyed before it is.
class Budget {
 public:
  explicit Budget(Limits limits);
  ~Budget();
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  static void spend(std::size_t steps = 1);
  /// For a simple pass over some text.
  static void spend_on_characters(std::size_t count) { spend(1 + count / 8); }
  static void allocate(std::size_t bytes);
  static void release(std::size_t bytes);

  /// One level of recursion.
  class Level {
   public:
    Level();
    ~Level();
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
  };

 private:
  Limits limits_;
  Limits used_;
  int depth_ = 0;
};

/// Charges memory to the budget before taking it, so that no operation can overshoot.
template <class T>
struct CountingAllocator {
  using value_type = T;

  CountingAllocator() = default;
  template <class Other>
  explicit CountingAllocator(const CountingAllocator<Other>&) {}

  T* allocate(std::size_t count) {
    Budget::allocate(count * sizeof(T));
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* memory, std::size_t count) {
    Budget::release(count * sizeof(T));
    std::allocator<T>().deallocate(memory, count);
  }
  bool operator==(const CountingAllocator&) const = default;
};

template <class T>
using CountedVector = std::vector<T, CountingAllocator<T>>;

template <class T, class... Args>
std::shared_ptr<T> make_counted(Args&&... args) {
  return std::allocate_shared<T>(CountingAllocator<T>(), std::forward<Args>(args)...);
}

}  // namespace dojo::chat::jinja
