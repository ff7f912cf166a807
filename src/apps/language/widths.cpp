#include "apps/language/widths.h"

#include <algorithm>

#include "apps/checkpoint/extents.h"
#include "apps/checkpoint/write.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::language {
namespace {

std::optional<GroupFormat> wider_format(const Widths::Choice& choice) {
  if (choice.format.type == Type::I8) return std::nullopt;
  return rounding_of(choice.tensor, {.weights = Type::I8});
}

}  // namespace

std::int64_t written_bytes(const checkpoint::TensorInfo& info, std::optional<GroupFormat> format) {
  const std::int64_t count = checkpoint::element_count(info.shape);
  if (format)
    return (count * bit_size(format->type) / 8) + (count / format->group * byte_size(Type::F16));
  if (info.has_offsets) return count * byte_size(Type::F32);
  const std::int64_t scales = info.is_grouped ? count / info.group : 0;
  return (count * bit_size(info.type) / 8) + (scales * byte_size(info.scale_type));
}

Widths::Widths(const checkpoint::Checkpoint& checkpoint, const NamedTensors& tensors,
               const Settings& settings)
    : checkpoint_(checkpoint) {
  for (const auto& [weight, tensor] : tensors) {
    if (const auto format = rounding_of(tensor, settings)) chosen_[tensor.name] = {tensor, *format};
  }
  if (chosen_.empty()) fail("{} is that narrow already", checkpoint.name());
  for (const auto& [name, choice] : chosen_) {
    all_.push_back(name);
  }
}

std::int64_t Widths::file_bytes() const {
  std::int64_t bytes = checkpoint::bytes_beside_tensors(checkpoint_);
  for (const auto& [name, info] : checkpoint_.tensors()) {
    const auto choice = chosen_.find(name);
    bytes += choice == chosen_.end() ? written_bytes(info, std::nullopt)
                                     : written_bytes(info, choice->second.format);
  }
  return bytes;
}

std::set<std::string> Widths::matching(const std::vector<std::string>& globs,
                                       const char* flag) const {
  std::set<std::string> names;
  for (const std::string& glob : globs) {
    const auto matches = [&](const std::string& name) { return names_tensor(glob, name); };
    if (std::ranges::none_of(all_, matches))
      fail("{} {} matches no matrix; the first is {}", flag, in_quotes(glob), all_.front());
    std::ranges::copy_if(all_, std::inserter(names, names.end()), matches);
  }
  return names;
}

void Widths::keep(const std::vector<std::string>& globs) {
  for (const std::string& name : matching(globs, "--keep")) {
    chosen_.erase(name);
  }
}

void Widths::widen(const std::vector<std::string>& globs) {
  for (const std::string& name : matching(globs, "--wider")) {
    if (chosen_.contains(name)) widen_one(name);
  }
}

void Widths::widen_one(const std::string& name) {
  widened_.push_back(name);
  if (const std::optional<GroupFormat> format = wider_format(chosen_.at(name))) {
    chosen_.at(name).format = *format;
  } else {
    chosen_.erase(name);
  }
}

void Widths::widen_worst(const ErrorReport& report, std::int64_t most_bytes) {
  struct Candidate {
    std::string name;
    double error = 0;
    std::int64_t bytes = 0;
  };
  std::map<std::string, double> errors;
  for (const StageReport& stage : report.stages) {
    for (const MatrixReport& matrix : stage.matrices) {
      errors[matrix.name] += matrix.final_error;
    }
  }
  std::vector<Candidate> candidates;
  for (const auto& [name, choice] : chosen_) {
    if (std::ranges::count(widened_, name) > 0) continue;
    const checkpoint::TensorInfo& info = choice.tensor.info;
    candidates.push_back(
        {name, errors[name],
         written_bytes(info, wider_format(choice)) - written_bytes(info, choice.format)});
  }
  std::ranges::sort(candidates, {}, [](const Candidate& candidate) {
    const auto bytes = static_cast<double>(std::max<std::int64_t>(candidate.bytes, 1));
    return std::pair(-candidate.error / bytes, candidate.name);
  });
  std::int64_t room = most_bytes - file_bytes();
  for (const Candidate& candidate : candidates) {
    if (candidate.bytes > room) continue;
    room -= candidate.bytes;
    widen_one(candidate.name);
  }
}

}  // namespace dojo::language
