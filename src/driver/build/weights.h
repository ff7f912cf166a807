// A library's weights: laid out from shapes alone, and then packed a tensor at a time.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backend/emit/weights_file.h"
#include "core/analysis/constant_work.h"
#include "core/ir/execution_plan.h"
#include "driver/build/record.h"
#include "support/files.h"

namespace dojo {

/// The arrays of a weights file, which a library's entries and targets share.
class WeightsPacker {
 public:
  /// The plan with each kernel's work on its constants done ahead. `stages` are of its kernels,
  /// once they are scheduled. Its constants are then this packer's arrays, by number.
  ExecutionPlan add(const ExecutionPlan& plan, const std::vector<Stages>& stages);

  /// These come once every plan has been added.
  std::vector<std::int64_t> offsets() const;
  WeightsLayout layout() const;
  void write(const std::filesystem::path& path) const;

 private:
  /// A constant as it came, or one result of a Packing.
  struct Item {
    std::int64_t bytes = 0;
    std::optional<std::size_t> source;
    bool is_seldom_read = false;
  };
  struct Packing {
    std::size_t program = 0;
    std::vector<std::size_t> sources;
    auto operator<=>(const Packing&) const = default;
  };

  Step add_step(Step step, const ExecutionPlan& plan, const Stages& stages, std::size_t program);
  std::size_t source_number(const Array& constant);
  Place verbatim(std::size_t source, bool is_seldom_read);

  std::vector<Array> sources_;
  std::map<std::pair<const std::byte*, std::size_t>, std::size_t> source_numbers_;
  std::vector<Program> programs_;
  std::vector<Item> items_;
  /// The item of each source that has one, and the first of each packing.
  std::map<std::size_t, std::size_t> verbatim_;
  std::map<Packing, std::size_t> packings_;
  /// Which kernel reads which item.
  std::string uses_;
};

struct WeightsFile {
  Array bytes;
  std::filesystem::path path;
  /// Holds it, if the cache could not.
  std::shared_ptr<TemporaryDirectory> folder;
};

/// Nothing unless the cache has such a file, whole.
std::optional<WeightsFile> cached_weights(const Record& key, const WeightsLayout& layout);
/// Packs them into the cache, or else adds to `warnings` why not.
WeightsFile pack_weights(const WeightsPacker& packer, const Record& key,
                         std::vector<std::string>& warnings);

}  // namespace dojo
