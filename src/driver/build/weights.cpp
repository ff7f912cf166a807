#include "driver/build/weights.h"

#include <algorithm>

#include "backend/emit/unit.h"
#include "core/ir/fingerprint.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "driver/build/cache.h"
#include "driver/build/cache_limit.h"
#include "driver/build/host_code.h"
#include "support/hash.h"
#include "support/mapping.h"

namespace dojo {
namespace {

std::int64_t in_whole_lines(std::int64_t bytes) {
  return (bytes + emit::kLineBytes - 1) & -emit::kLineBytes;
}

std::int64_t fixed_bytes(const Buffer& buffer) {
  std::int64_t bytes = byte_size(buffer.type);
  for (const Index& extent : buffer.shape) {
    bytes *= *extent.as_constant();
  }
  return packed_bytes(buffer.type, bytes);
}

void write_array(StagedPieces& file, std::int64_t offset, const Array& array) {
  for_each_piece(array, [&](std::string_view piece) {
    file.write_at(offset, piece);
    offset += std::ssize(piece);
  });
}

Record with_layout(Record key, const WeightsLayout& layout) {
  key.push_back(fmt::format("{} {}", layout.bytes, layout.hash));
  return key;
}

}  // namespace

ExecutionPlan WeightsPacker::add(const ExecutionPlan& plan, const std::vector<Stages>& stages) {
  ExecutionPlan staged{
      .interface = plan.interface, .slots = plan.slots, .found_sizes = plan.found_sizes};
  std::vector<std::size_t> programs;
  for (const Stages& kernel : stages) {
    staged.kernels.push_back(kernel.run);
    Program prepare = kernel.prepare;
    prepare.name = "prepare";
    programs.push_back(std::ranges::find(programs_, prepare) - programs_.begin());
    if (!kernel.prepared.empty() && programs.back() == programs_.size())
      programs_.push_back(prepare);
  }
  for (const Step& step : plan.steps) {
    staged.steps.push_back(add_step(step, plan, stages[step.kernel], programs[step.kernel]));
    for (const Place& place : staged.steps.back().arrays) {
      if (place.kind == Place::Kind::Constant)
        uses_ += fmt::format("{}:{} ", staged.steps.size(), place.number);
    }
  }
  for (const Program& kernel : plan.kernels) {
    uses_ += fingerprint(kernel);
  }
  return staged;
}

/// Constants that the kernel reads only at build time are left out of the weights.
Step WeightsPacker::add_step(Step step, const ExecutionPlan& plan, const Stages& stages,
                             std::size_t program) {
  const Names read_later = buffers_mentioned(stages.run.body);
  const Names baked_from = buffers_read(stages.prepare.body);
  Packing packing{program};
  auto place = step.arrays.begin();
  for (const Parameter& parameter : plan.kernels[step.kernel].parameters) {
    if (parameter.role == Role::Size) continue;
    if (parameter.is_constant) {
      const std::size_t source =
          packing.sources.emplace_back(source_number(plan.constants[place->number]));
      const bool is_needed =
          read_later.contains(parameter.buffer.name) || parameter.buffer.shape.empty();
      // What is also baked is left only for a fallback, such as Winograd's.
      *place = is_needed ? verbatim(source, baked_from.contains(parameter.buffer.name)) : Place{};
    }
    ++place;
  }
  if (stages.prepared.empty()) return step;
  const auto [first, is_new] = packings_.emplace(packing, items_.size());
  for (std::size_t result = 0; result < stages.prepared.size(); ++result) {
    if (is_new) items_.push_back({fixed_bytes(stages.prepared[result])});
    step.arrays.push_back({Place::Kind::Constant, first->second + result});
  }
  return step;
}

/// Constants are told apart by where they lie, so that no layout depends on their values.
std::size_t WeightsPacker::source_number(const Array& constant) {
  const auto [entry, is_new] =
      source_numbers_.emplace(std::pair(constant.data(), constant.bytes()), sources_.size());
  if (is_new) sources_.push_back(constant);
  return entry->second;
}

Place WeightsPacker::verbatim(std::size_t source, bool is_seldom_read) {
  const auto [entry, is_new] = verbatim_.emplace(source, items_.size());
  if (is_new)
    items_.push_back({static_cast<std::int64_t>(sources_[source].bytes()), source, is_seldom_read});
  return {Place::Kind::Constant, entry->second};
}

/// Those that are seldom read go last, so that they share no page with the others.
std::vector<std::int64_t> WeightsPacker::offsets() const {
  std::vector<std::int64_t> offsets(items_.size());
  std::int64_t end = kWeightsHeaderBytes;
  for (const bool is_seldom : {false, true}) {
    for (std::size_t number = 0; number < items_.size(); ++number) {
      if (items_[number].is_seldom_read != is_seldom) continue;
      offsets[number] = end;
      end += in_whole_lines(items_[number].bytes);
    }
  }
  return offsets;
}

WeightsLayout WeightsPacker::layout() const {
  WeightsLayout layout;
  for (const Item& item : items_) {
    layout.bytes += in_whole_lines(item.bytes);
  }
  layout.is_only_one_possible = items_.size() <= 1 && packings_.empty();
  Record parts{uses_, fmt::format("{}", fmt::join(offsets(), " "))};
  for (const auto& [packing, first] : packings_) {
    parts.push_back(
        fmt::format("{} {} {}", first, packing.program, fmt::join(packing.sources, " ")));
  }
  for (const Program& program : programs_) {
    parts.push_back(to_text(program));
  }
  layout.hash = std::stoull(content_hash(encode_record(parts)).substr(0, 15), nullptr, 16);
  return layout;
}

void WeightsPacker::write(const std::filesystem::path& path) const {
  const std::vector<Library> packers = compile_for_build(programs_);
  const std::vector<std::int64_t> places = offsets();
  const WeightsLayout whole = layout();
  StagedPieces file(path, whole.bytes);
  // The cache knows its own files by this, even those that a killed process leaves.
  file.write_at(0, kWeightsMark);
  for (const auto& [source, item] : verbatim_) {
    write_array(file, places[item], sources_[source]);
  }
  for (const auto& [packing, first] : packings_) {
    std::vector<Array> inputs;
    std::vector<void*> addresses;
    for (const std::size_t source : packing.sources) {
      addresses.push_back(inputs.emplace_back(aligned(sources_[source])).data());
    }
    std::size_t item = first;
    for (const Array& packed : run_preparer(packers[packing.program], addresses)) {
      write_array(file, places[item++], packed);
    }
    std::ranges::for_each(inputs, drop_pages);
  }
  file.write_at(0, weights_header(whole, map_file(file.path())));
  file.commit();
}

std::optional<WeightsFile> cached_weights(const Record& key, const WeightsLayout& layout) {
  const std::optional<std::filesystem::path> path =
      Cache(kWeightsSection).path_of(with_layout(key, layout));
  if (!path) return std::nullopt;
  try {
    const Array bytes = map_file(*path);
    if (objection_to_weights(layout, bytes)) return std::nullopt;
    note_cache_use(*path);
    return WeightsFile{bytes, *path};
  } catch (const Error&) {
    return std::nullopt;
  }
}

WeightsFile pack_weights(const WeightsPacker& packer, const Record& key,
                         std::vector<std::string>& warnings) {
  std::optional<WeightsFile> file;
  const auto write = [&](const std::filesystem::path& path) {
    packer.write(path);
    file = WeightsFile{map_file(path), path};
  };
  const WeightsLayout layout = packer.layout();
  const auto warning =
      Cache(kWeightsSection).store_by(with_layout(key, layout), layout.bytes, write);
  if (file) return *file;
  const auto folder = std::make_shared<TemporaryDirectory>();
  write(folder->path() / "weights");
  file->folder = folder;
  if (warning) warnings.push_back(*warning);
  return *file;
}

}  // namespace dojo
