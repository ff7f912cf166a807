#include "backend/run/check/guarded.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <thread>

#include "support/error.h"

namespace dojo::check {
namespace {

/// A NaN in every float type, so that a value read from a margin shows in the result.
constexpr std::byte kMargin{0xFF};

/// Faulting in a large array can take longer than the rest of a check, so threads share it.
void fault_in(std::byte* pages, std::size_t bytes, std::size_t page) {
  constexpr std::size_t kLeastShare = std::size_t{16} << 20U;
  const std::size_t threads =
      std::min<std::size_t>(std::thread::hardware_concurrency(), bytes / kLeastShare);
  if (threads < 2) return;
  const std::size_t count = bytes / page;
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (std::size_t thread = 0; thread < threads; ++thread) {
    workers.emplace_back([=] {
      for (std::size_t i = count * thread / threads; i < count * (thread + 1) / threads; ++i) {
        pages[i * page] = kMargin;
      }
    });
  }
}

std::size_t shift_for(Placement placement, Type type) {
  return placement == Placement::Unaligned ? byte_size(type) : 0;
}

}  // namespace

GuardedArray::GuardedArray(Type type, const std::vector<std::int64_t>& shape, Placement placement) {
  const std::size_t bytes = Array(type, shape, nullptr).bytes();
  const std::size_t shift = shift_for(placement, type);
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  page_bytes_ = (bytes + shift + page - 1) / page * page;

  const std::size_t total = page_bytes_ + (2 * kGuardBytes);
  void* mapping = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail("not enough memory to check with an array of {} bytes", bytes);
  const std::shared_ptr<void> owner(mapping, [total](void* start) { munmap(start, total); });
  pages_ = static_cast<std::byte*>(mapping) + kGuardBytes;
  if (mprotect(pages_, page_bytes_, PROT_READ | PROT_WRITE) != 0) {
    fail("not enough memory to check with an array of {} bytes", bytes);
  }
  madvise(pages_, page_bytes_, MADV_HUGEPAGE);
  fault_in(pages_, page_bytes_, page);

  std::byte* const start = pages_ + (placement == Placement::AtEnd ? page_bytes_ - bytes : shift);
  std::fill(pages_, start, kMargin);
  std::fill(start + bytes, pages_ + page_bytes_, kMargin);
  array_ = Array(type, shape, std::shared_ptr<std::byte>(owner, start));
}

void GuardedArray::make_read_only() const {
  if (mprotect(pages_, page_bytes_, PROT_READ) != 0) fail("cannot protect an input of the check");
}

bool GuardedArray::has_clean_margins() const {
  const auto is_clean = [](std::byte byte) { return byte == kMargin; };
  return std::all_of(pages_, array_.data(), is_clean) &&
         std::all_of(array_.data() + array_.bytes(), pages_ + page_bytes_, is_clean);
}

}  // namespace dojo::check
