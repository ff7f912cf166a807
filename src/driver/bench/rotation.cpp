#include "driver/bench/rotation.h"

#include <algorithm>
#include <cstring>

#include "backend/run/check/inputs.h"
#include "backend/run/laps.h"

namespace dojo {
namespace {

constexpr std::int64_t kLargestPool = std::int64_t{512} << 20;
constexpr std::int64_t kMostRotatedCopies = 65'536;
constexpr std::int64_t kPoolOverCache = 6;

std::int64_t padded_bytes(const Array& array) {
  constexpr std::int64_t kLine = 64;
  return (static_cast<std::int64_t>(array.bytes()) + kLine - 1) / kLine * kLine;
}

}  // namespace

Rotation::Rotation(const Library& library, Arguments arguments, const Sizes& large,
                   const Target& target, Pool& pool)
    : library_(library), arguments_(std::move(arguments)), pool_(pool) {
  double wanted = 0;
  for (const Parameter& parameter : library.program().parameters) {
    if (parameter.role == Role::Size) continue;
    const Array& array = arguments_.arrays.at(parameter.buffer.name);
    double bytes = byte_size(array.type());
    for (const std::int64_t extent : check::shape_at(parameter.buffer, large)) {
      bytes *= static_cast<double>(extent);
    }
    // What a call updates is copied too, so that its values start afresh each time.
    if (bytes <= static_cast<double>(array.bytes()) && parameter.role != Role::InOut) continue;
    growing_.insert(parameter.buffer.name);
    bytes_per_copy_ += padded_bytes(array);
    wanted += bytes;
  }
  if (bytes_per_copy_ == 0 || library.is_remote()) return;
  const auto most = static_cast<double>(std::min(kPoolOverCache * target.l3_bytes, kLargestPool));
  copies_ = std::clamp<std::int64_t>(
      static_cast<std::int64_t>(std::min(wanted, most)) / bytes_per_copy_, 1, kMostRotatedCopies);
  if (pool.data() == nullptr || pool.count() < copies_ * bytes_per_copy_)
    pool = Array(Type::U8, {copies_ * bytes_per_copy_});
}

std::vector<std::vector<void*>> Rotation::lay_out_copies() const {
  std::vector<std::vector<void*>> calls(copies_);
  std::byte* next = pool_.data();
  for (std::vector<void*>& pointers : calls) {
    for (const Parameter& parameter : library_.program().parameters) {
      if (parameter.role == Role::Size) continue;
      const Array& array = arguments_.arrays.at(parameter.buffer.name);
      const bool is_copied = growing_.contains(parameter.buffer.name) && array.bytes() > 0;
      pointers.push_back(is_copied ? std::memcpy(next, array.data(), array.bytes()) : array.data());
      if (is_copied) next += padded_bytes(array);
    }
  }
  return calls;
}

double Rotation::seconds_per_call() const {
  constexpr double kStretchSeconds = 0.002;
  constexpr double kRoundSeconds = 0.04;
  if (library_.is_remote())
    return time_interleaved({BoundCall(library_, arguments_).as_task()}, kRoundSeconds)
        .front()
        .median;
  std::vector<std::int64_t> sizes;
  for (const std::string& name : library_.program().all_sizes()) {
    sizes.push_back(arguments_.sizes.at(name));
  }
  const Array workspace = Array::zeros(
      Type::U8, {static_cast<std::int64_t>(library_.workspace_bytes(arguments_.sizes)) + 1});
  const std::vector<std::vector<void*>> calls = lay_out_copies();
  std::size_t next = 0;
  const auto stretch = [&] {
    const Stopwatch stopwatch;
    const std::size_t first = next;
    // Reading the clock would be much of a short call's time.
    for (std::size_t batch = 1; stopwatch.seconds() < kStretchSeconds || next == first;
         batch *= 2) {
      for (const std::size_t end = next + batch; next < end; ++next) {
        const int code =
            library_.call_packed(calls[next % calls.size()].data(), sizes.data(), workspace.data());
        if (code != 0)
          fail("cannot time {}: {}", library_.program().name, library_.error_string(code));
      }
    }
    return stopwatch.seconds() / static_cast<double>(next - first);
  };
  // The first pages the workspace in, and wakes the threads.
  stretch();
  std::vector<double> times;
  for (const Stopwatch round; times.empty() || round.seconds() < kRoundSeconds;) {
    times.push_back(stretch());
  }
  return median_of(times);
}

}  // namespace dojo
