#include "apps/checkpoint/trained.h"

#include "apps/checkpoint/folder/safetensors_writer.h"
#include "apps/checkpoint/folder/shards.h"
#include "apps/checkpoint/input.h"
#include "apps/checkpoint/write.h"
#include "support/json.h"
#include "support/staged_directory.h"

namespace dojo::checkpoint {
namespace {

template <class Tensors>
std::int64_t room_for_all(const Tensors& tensors) {
  std::int64_t room = 0;
  for (const auto& [name, tensor] : tensors) {
    room += SafetensorsWriter::room_for(name);
  }
  return room;
}

void write_state(const std::filesystem::path& path, const Safetensors& state) {
  make_directories(path.parent_path());
  SafetensorsWriter file(path, room_for_all(state.tensors) + std::ssize(json_text(state.metadata)));
  for (const auto& [name, array] : state.tensors) {
    file.add(name, array);
  }
  file.commit(state.metadata);
}

}  // namespace

void write_trained(const std::filesystem::path& folder, const Trained& trained, bool force) {
  StagedDirectory staged(folder);
  SafetensorsWriter weights(staged.path() / kWeightsFile, room_for_all(trained.weights));
  for (const auto& [name, make] : trained.weights) {
    weights.add(name, make());
  }
  weights.commit(mark_of_ownership(Producer::Train, trained.files));
  write_state(staged.path() / kStateFile, trained.state);
  write_side_files(staged.path(), trained.files);
  std::set<std::string> replaced = files_to_replace(folder, Producer::Train, force);
  for (const auto& [name, text] : trained.files) {
    if (force) replaced.insert(name);
  }
  staged.commit(replaced);
}

std::optional<Safetensors> read_training_state(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / kStateFile;
  if (!is_present(path)) return std::nullopt;
  const Array file = map_input(path);
  return within(path, [&] { return parse_safetensors(file); });
}

}  // namespace dojo::checkpoint
