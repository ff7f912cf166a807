// Opens a checkpoint for the Python tests. It reads a request in JSON and prints an answer:
//   model      what to open
//   dump       a folder that gets NAME.values, and NAME.codes, .scales and .offsets, as .npy files
//   tokenizer  whether to answer with tokenizer.json's text
//   write      a folder to write it to; `force` forces that
//   replace    for `write`, a folder of NAME.codes and .scales, and `bits` says how wide codes are
#include <iostream>
#include <iterator>

#include "apps/checkpoint/write.h"
#include "support/error.h"
#include "support/json.h"
#include "support/npy.h"

namespace dojo::checkpoint {
namespace {

namespace fs = std::filesystem;

void dump(const Checkpoint& checkpoint, const fs::path& folder) {
  make_directories(folder);
  StagedFiles files;
  for (const auto& [name, info] : checkpoint.tensors()) {
    stage_npy(files, folder / (name + ".values.npy"), checkpoint.values(name));
    if (!info.is_grouped) continue;
    const GroupedMatrix matrix = checkpoint.grouped(name);
    if (matrix.codes.type() != info.type) internal_error("the codes are not as described");
    stage_npy(files, folder / (name + ".codes.npy"), matrix.codes.repacked(Type::I8));
    stage_npy(files, folder / (name + ".scales.npy"), matrix.scales);
    if (matrix.offsets) stage_npy(files, folder / (name + ".offsets.npy"), *matrix.offsets);
  }
  files.commit();
}

Json describe(const TensorInfo& info) {
  return {{"shape", info.shape},
          {"format", info.format},
          {"is_grouped", info.is_grouped},
          {"is_transposed", info.is_transposed},
          {"type", type_name(info.type)},
          {"group", info.group},
          {"scale_type", type_name(info.scale_type)},
          {"has_offsets", info.has_offsets},
          {"file", info.file.string()}};
}

Json describe(const Checkpoint& checkpoint) {
  const Checkpoint::ChatSettings chat = checkpoint.chat();
  Json answer = {{"name", checkpoint.name()},
                 {"config", parse_json(checkpoint.config(), "a config")},
                 {"fingerprint", checkpoint.fingerprint()},
                 {"chat_template", chat.chat_template ? Json(*chat.chat_template) : Json()},
                 {"special_tokens", chat.special_tokens},
                 {"end_tokens", chat.end_tokens}};
  if (const auto pooling = checkpoint.side_file("1_Pooling/config.json")) {
    answer["pooling"] = parse_json(*pooling, "a config");
  }
  for (const auto& [name, info] : checkpoint.tensors()) {
    answer["tensors"][name] = describe(info);
  }
  return answer;
}

std::optional<GroupedMatrix> replacement_for(const std::string& name, const JsonField& request) {
  if (!request.has("replace")) return std::nullopt;
  const std::string stem = fs::path(request["replace"].text()) / name;
  if (!fs::exists(stem + ".codes.npy")) return std::nullopt;
  const Type type = request["bits"].whole_number(4) == 4 ? Type::I4 : Type::I8;
  return GroupedMatrix{read_npy(stem + ".codes.npy").repacked(type),
                       read_npy(stem + ".scales.npy")};
}

Json answer_to(const JsonField& request) {
  const Checkpoint checkpoint = Checkpoint::open(request["model"].text(), progress_on_stderr());
  Json answer = describe(checkpoint);
  if (request.has("tokenizer")) answer["tokenizer"] = checkpoint.tokenizer();
  if (request.has("dump")) dump(checkpoint, request["dump"].text());
  if (request.has("write")) {
    const auto replacement = [&](const std::string& name) {
      return replacement_for(name, request);
    };
    write_folder(checkpoint, request["write"].text(), replacement, request.has("force"));
  }
  return answer;
}

}  // namespace
}  // namespace dojo::checkpoint

int main() {
  try {
    const std::string text(std::istreambuf_iterator<char>(std::cin), {});
    const dojo::Json request = dojo::parse_json(text, "a request");
    std::cout << dojo::json_text(dojo::checkpoint::answer_to({request, ""})) << '\n';
    return 0;
  } catch (const dojo::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
