#include "backend/run/fixture.h"

#include <algorithm>
#include <cstring>

#include "backend/run/check/compare.h"
#include "backend/run/check/inputs.h"
#include "backend/run/check/poison.h"
#include "backend/run/check/survey.h"
#include "backend/run/timing.h"

namespace dojo {
namespace {

using check::GuardedArray;
using check::Placement;
using check::Poison;

/// Comparing this many elements takes about a millisecond.
constexpr std::size_t kMostExpected = 100'000;
constexpr std::int64_t kMostSampleWork = 30'000'000;

std::string unwritten(const std::string& name, const Array& array, std::int64_t position) {
  return fmt::format("the library leaves {} unwritten", check::element_at(name, array, position));
}

/// In a float output that should be finite throughout.
std::optional<std::string> find_not_finite(const std::string& name, const Array& array) {
  const std::vector<std::int64_t> positions = check::some_not_finite(array);
  if (positions.empty()) return std::nullopt;
  const std::int64_t first = positions.front();
  bool is_poison = false;
  check::for_each_holding(Poison::First, array,
                          [&](std::int64_t position) { is_poison |= position == first; });
  if (is_poison) return unwritten(name, array, first);
  return fmt::format("{} is {} but should be finite", check::element_at(name, array, first),
                     array.real(first));
}

}  // namespace

Fixture::Fixture(Program source, const Sizes& sizes, std::uint64_t seed, double seconds)
    : source_(std::move(source)), arguments_{.sizes = sizes} {
  std::vector<GuardedArray> inputs;
  for (const Parameter& parameter : source_.parameters) {
    if (parameter.role == Role::Size) continue;
    const Buffer& buffer = parameter.buffer;
    Array array(buffer.type, check::shape_at(buffer, sizes), nullptr);
    if (parameter.role != Role::Result) {
      array = inputs.emplace_back(buffer.type, array.shape(), Placement::AtStart).array();
    }
    bytes_ += array.bytes();
    arguments_.arrays[buffer.name] = array;
  }
  check::fill_suitably(source_, arguments_, seed);
  std::ranges::for_each(inputs, &GuardedArray::make_read_only);

  const auto limit = static_cast<std::int64_t>(seconds * 1e9);
  const auto keep = [this](const std::string& name, const Array&, std::int64_t position,
                           const reference::Estimate& estimate) {
    std::vector<Expected>& sample = expected_[name];
    if (sample.size() < kMostExpected) sample.push_back({position, estimate});
  };
  try {
    reference::Reference reference(source_, arguments_, limit);
    check::survey(source_, arguments_, reference, {std::min(limit, kMostSampleWork), limit}, seed,
                  {}, keep);
  } catch (const reference::UnsuitableInputs&) {
    fail("{}", kNoSuitableInputs);
  }
}

TestBench::TestBench(const Fixture& fixture, const Watch& watch)
    : fixture_(fixture), watch_(watch) {
  for (const Parameter& parameter : fixture.source_.parameters) {
    if (parameter.role == Role::Size) continue;
    const std::string& name = parameter.buffer.name;
    Array array = fixture.arguments_.arrays.at(name);
    if (parameter.role != Role::Input) {
      // Only an aligned array takes streaming stores, so only it shows what they cost.
      const GuardedArray output(array.type(), array.shape(), Placement::AtStart);
      if (parameter.role == Role::InOut) updated_.emplace_back(output.array(), array);
      outputs_.emplace(name, output);
      array = output.array();
    }
    arrays_.emplace_back(name, array);
    pointers_.push_back(array.data());
  }
  for (const std::string& name : fixture.source_.all_sizes()) {
    sizes_.push_back(fixture.arguments_.sizes.at(name));
  }
}

TestBench::Verdict TestBench::verify(const Library& library) {
  if (const std::size_t bytes = workspace_bytes(library); bytes > workspace_.bytes()) {
    workspace_ = Array(Type::U8, {static_cast<std::int64_t>(bytes)});
  }
  watched([&] {
    library.prepare(pointers_.data());
    return 0;
  });
  Verdict verdict = call_poisoned(library, /*again=*/false);
  if (!verdict.fault) verdict.fault = find_gap(library);
  if (!verdict.fault) verdict.fault = find_mismatch();
  // That call also moved the arrays, and may have compiled the kernels.
  if (!verdict.fault && library.is_remote()) verdict.seconds = time(library, 1);
  return verdict;
}

double TestBench::time(const Library& library, std::int64_t calls) {
  // Repeated updates could drift into the slow subnormal range, so each starts afresh.
  const std::int64_t together = updated_.empty() ? calls : 1;
  double seconds = 0;
  watched([&] {
    if (library.is_remote()) {
      restore_updated();
      seconds = library.time_remotely(pointers_.data(), sizes_.data(), calls);
      return 0;
    }
    for (std::int64_t done = 0; done < calls; done += together) {
      restore_updated();
      const Stopwatch stopwatch;
      for (std::int64_t turn = 0; turn < together; ++turn) {
        call(library);
      }
      seconds += stopwatch.seconds();
    }
    return 0;
  });
  return seconds / static_cast<double>(calls);
}

std::size_t TestBench::workspace_bytes(const Library& library) const {
  return library.workspace_bytes_packed(sizes_.data());
}

int TestBench::watched(const std::function<int()>& calls) const {
  return watch_.call(calls, "", arrays_, std::nullopt);
}

int TestBench::call(const Library& library) const {
  return library.call_packed(pointers_.data(), sizes_.data(), workspace_.data());
}

void TestBench::restore_updated() const {
  for (const auto& [array, original] : updated_) {
    std::memcpy(array.data(), original.data(), original.bytes());
  }
}

TestBench::Verdict TestBench::call_poisoned(const Library& library, bool again) {
  for (const auto& [name, output] : outputs_) {
    check::fill_with(again ? Poison::Second : Poison::First, output.array());
  }
  restore_updated();
  const auto used = static_cast<std::int64_t>(workspace_bytes(library));
  check::fill_with(check::Stale::Nan,
                   Array(Type::U8, {used}, {std::shared_ptr<void>(), workspace_.data()}));

  const Stopwatch stopwatch;
  const int code = watched([&] { return call(library); });
  Verdict verdict{.seconds = stopwatch.seconds()};
  if (code != 0) {
    verdict.fault = fmt::format("the library returns error {} ({}) for valid arguments", code,
                                library.error_string(code));
  }
  for (const auto& [name, output] : outputs_) {
    if (!output.has_clean_margins()) verdict.fault = "the library writes outside " + name;
  }
  return verdict;
}

std::optional<std::string> TestBench::find_gap(const Library& library) {
  std::map<std::string, std::vector<bool>> poisoned;
  for (const auto& entry : outputs_) {
    const std::string& name = entry.first;
    const Array& array = entry.second.array();
    if (!is_finite_.contains(name)) {
      is_finite_[name] = is_float(array.type()) && check::some_not_finite(array).empty();
      if (is_finite_[name]) continue;
    }
    if (is_finite_[name]) {
      if (auto fault = find_not_finite(name, array)) return fault;
    } else if (fixture_.source_.parameter(name)->role == Role::Result) {
      check::for_each_holding(Poison::First, array, [&](std::int64_t position) {
        poisoned.try_emplace(name, array.count()).first->second[position] = true;
      });
    }
  }
  if (poisoned.empty()) return std::nullopt;

  std::optional<std::string> fault = call_poisoned(library, /*again=*/true).fault;
  for (const auto& entry : poisoned) {
    const Array& array = outputs_.at(entry.first).array();
    check::for_each_holding(Poison::Second, array, [&](std::int64_t position) {
      if (!fault && entry.second[position]) fault = unwritten(entry.first, array, position);
    });
  }
  return fault;
}

std::optional<std::string> TestBench::find_mismatch() const {
  for (const auto& [name, sample] : fixture_.expected_) {
    const Array& array = outputs_.at(name).array();
    for (const Fixture::Expected& expected : sample) {
      auto fault = check::mismatch(name, array, expected.position, expected.estimate);
      if (fault) return fault;
    }
  }
  return std::nullopt;
}

}  // namespace dojo
