#include "apps/checkpoint/write.h"

#include "apps/checkpoint/document.h"
#include "apps/checkpoint/folder/compressed.h"
#include "apps/checkpoint/folder/destination.h"
#include "apps/checkpoint/folder/folder.h"
#include "apps/checkpoint/folder/safetensors_writer.h"
#include "apps/checkpoint/grouped.h"
#include "apps/checkpoint/input.h"
#include "support/interruption.h"
#include "support/staged_directory.h"
#include "support/text.h"

namespace dojo::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWeightSuffix = ".weight";

Scheme scheme_of(const GroupedMatrix& matrix, const std::vector<std::int64_t>& shape) {
  const Array& codes = matrix.codes;
  const std::vector<std::int64_t>& groups = matrix.scales.shape();
  if (matrix.offsets) fail("offsets cannot be written; the format here is symmetric");
  if (codes.type() != Type::I4 && codes.type() != Type::I8) fail("its codes must be i4 or i8");
  if (matrix.scales.type() != Type::F16 && matrix.scales.type() != Type::F32)
    fail("its scales must be f16 or f32");
  if (shape.size() != 2 || codes.shape() != shape || codes.count() == 0) {
    fail("its codes are {}, where the tensor is {}", bracketed(codes.shape()), bracketed(shape));
  }
  if (groups.size() != 2 || groups[0] != shape[0] || groups[1] == 0 || shape[1] % groups[1] != 0) {
    fail("scales {} do not divide it into equal groups", bracketed(groups));
  }
  if (codes.type() == Type::I4 && shape[1] % 2 != 0) fail("i4 needs an even number of columns");
  return {bit_size(codes.type()), shape[1] / groups[1]};
}

std::int64_t header_room(const Checkpoint& source) {
  std::int64_t room = 0;
  for (const auto& [name, info] : source.tensors()) {
    room += 3 * SafetensorsWriter::room_for(name + "_packed");
  }
  return room;
}

class WeightsWriter {
 public:
  WeightsWriter(const Checkpoint& source, const fs::path& path)
      : source_(source), config_(parse_object(source.config())), file_(path, header_room(source)) {}

  void add(const std::string& name, std::optional<GroupedMatrix> matrix) {
    const TensorInfo& info = source_.tensors().at(name);
    if (!matrix && info.is_grouped && !info.has_offsets) matrix = source_.grouped(name);
    if (matrix) {
      add_packed(name, info, *matrix);
    } else {
      file_.add(name, info.is_transposed ? transposed(source_.values(name)) : source_.values(name));
    }
  }

  std::string config() const {
    Json config = config_;
    if (!modules_.empty()) config["quantization_config"] = describe_schemes(modules_);
    return json_text(config, 2) + "\n";
  }

  void commit(const std::map<std::string, std::string>& metadata) { file_.commit(metadata); }

 private:
  void add_packed(const std::string& name, const TensorInfo& info, const GroupedMatrix& matrix) {
    if (!name.ends_with(kWeightSuffix)) fail("only a module's weight can be quantised");
    std::vector<std::int64_t> shape = info.shape;
    if (!info.is_transposed &&
        is_conv1d_weight(config_.at("model_type").get<std::string>(), name)) {
      std::ranges::reverse(shape);
    }
    modules_[scheme_of(matrix, shape)].push_back(
        name.substr(0, name.size() - kWeightSuffix.size()));
    const Array stored_shape(Type::I64, {2});
    stored_shape.set_integer(0, shape[0]);
    stored_shape.set_integer(1, shape[1]);
    file_.add(name + "_shape", stored_shape);
    file_.add(name + "_packed", packed_codes(matrix.codes));
    file_.add(name + "_scale", matrix.scales);
  }

  const Checkpoint& source_;
  Json config_;
  SafetensorsWriter file_;
  std::map<Scheme, std::vector<std::string>> modules_;
};

}  // namespace

void check_destination(const Checkpoint& source, const fs::path& folder, Producer producer,
                       bool force) {
  if (source.tensors().contains("rope_freqs.weight")) {
    fail(
        "{} scales its rope with the tensor rope_freqs.weight, which a Hugging Face folder cannot "
        "express; start from the model's safetensors",
        source.name());
  }
  StagedDirectory::check_destination(folder);
  for (const auto& [name, info] : source.tensors()) {
    std::error_code absent;
    if (info.file.extension() == ".safetensors" &&
        fs::equivalent(info.file.parent_path(), folder, absent)) {
      fail("cannot write to {}: it is the checkpoint that is being read", folder.string());
    }
  }
  files_to_replace(folder, producer, force);
  // Only an attempt tells whether it can be written.
  const StagedDirectory attempt(folder);
}

std::map<std::string, std::string> side_files_of(const Checkpoint& source) {
  std::map<std::string, std::string> files;
  for (const char* name : kSideFiles) {
    if (auto text = source.side_file(name)) files[name] = std::move(*text);
  }
  return files;
}

void write_side_files(const fs::path& folder, const std::map<std::string, std::string>& files) {
  for (const auto& [name, text] : files) {
    make_directories((folder / name).parent_path());
    write_file(folder / name, text);
  }
}

std::int64_t bytes_beside_tensors(const Checkpoint& source) {
  constexpr std::int64_t kStoredShape = 16;
  return SafetensorsWriter::header_bytes(header_room(source)) +
         (kStoredShape * std::ssize(source.tensors()));
}

void write_folder(const Checkpoint& source, const fs::path& folder, const Replacement& replacement,
                  bool force) {
  check_destination(source, folder, Producer::Quantize, force);
  std::map<std::string, std::string> files = side_files_of(source);

  StagedDirectory staged(folder);
  WeightsWriter weights(source, staged.path() / kWeightsFile);
  for (const auto& tensor : source.tensors()) {
    throw_if_interrupted();
    const std::string& name = tensor.first;
    std::optional<GroupedMatrix> matrix = replacement(name);
    within("the tensor " + in_quotes(name), [&] { weights.add(name, std::move(matrix)); });
  }
  files["config.json"] = weights.config();
  weights.commit(mark_of_ownership(Producer::Quantize, files));
  write_side_files(staged.path(), files);
  staged.commit(files_to_replace(folder, Producer::Quantize, force));
}

}  // namespace dojo::checkpoint
