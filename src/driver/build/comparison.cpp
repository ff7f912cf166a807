#include "driver/build/comparison.h"

#include <algorithm>
#include <cmath>

#include "backend/run/timing.h"

namespace dojo {
namespace {

constexpr double kSecondsOfComparing = 1;

}  // namespace

OutputChange change_between(const std::string& name, const Array& before, const Array& after) {
  OutputChange change{name};
  double squares = 0;
  double changes = 0;
  for (std::int64_t position = 0; position < before.count(); ++position) {
    const double old = before.real(position);
    const double now = after.real(position);
    if (std::isfinite(old)) squares += old * old;
    if (old == now || (std::isnan(old) && std::isnan(now))) continue;
    const double gap = std::isnan(now - old) ? HUGE_VAL : std::abs(now - old);
    changes += gap * gap;
    change.largest = std::max(change.largest, gap);
  }
  change.relative = changes == 0 ? 0 : std::sqrt(changes / squares);
  return change;
}

Comparison compare_models(const Build& original, const Build& changed, const Arguments& arguments) {
  Arguments apart = arguments;
  for (auto& [name, array] : apart.arrays) {
    array = array.clone();
  }
  const Library before = load(original);
  const Library after = load(changed);
  const BoundCall call_before(before, arguments);
  const BoundCall call_after(after, apart);
  call_before();
  call_after();
  Comparison comparison{
      .weight_bytes = {original.model->weights.bytes(), changed.model->weights.bytes()}};
  for (const Parameter& parameter : original.program.parameters) {
    const std::string& name = parameter.buffer.name;
    if (parameter.role != Role::Result) continue;
    comparison.outputs.push_back(
        change_between(name, arguments.arrays.at(name), apart.arrays.at(name)));
  }
  const std::vector<Timing> timings =
      time_interleaved({call_before.as_task(), call_after.as_task()}, kSecondsOfComparing);
  comparison.seconds = {timings[0].median, timings[1].median};
  return comparison;
}

}  // namespace dojo
