#include "apps/training/run_folder.h"

#include <cstring>

#include "apps/checkpoint/grouped.h"
#include "apps/checkpoint/trained.h"
#include "apps/checkpoint/write.h"
#include "apps/language/rotation.h"
#include "apps/training/page.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/text.h"

namespace dojo::training {
namespace {

constexpr const char* kStateVersion = "1";
/// After the name of a matrix that the checkpoint holds rounded.
constexpr const char* kUnrounded = ".unrounded";

std::string config_of(const checkpoint::Checkpoint& source, const Decoder& decoder,
                      const Vocabulary& vocabulary, int bits) {
  static const std::map<std::string, std::string> kClasses{{"llama", "LlamaForCausalLM"},
                                                           {"mistral", "MistralForCausalLM"},
                                                           {"qwen2", "Qwen2ForCausalLM"},
                                                           {"qwen3", "Qwen3ForCausalLM"},
                                                           {"gpt2", "GPT2LMHeadModel"}};
  Json config = parse_json(source.config(), "config.json");
  config["architectures"] = Json::array({kClasses.at(config.at("model_type").get<std::string>())});
  config["tie_word_embeddings"] = decoder.architecture.ties_embeddings;
  if (const auto end = vocabulary.found_end()) config["eos_token_id"] = *end;
  config["dtype"] = "float32";
  config.erase("torch_dtype");
  config.erase(language::kRotatedSetting);
  if (bits > 0) config[language::kRotatedSetting] = {{"version", 1}, {"bits", bits}};
  return json_text(config, 2) + "\n";
}

checkpoint::Checkpoint open_saved(const std::filesystem::path& folder) {
  return checkpoint::Checkpoint::open(std::filesystem::absolute(folder));
}

std::string hash_of_arrays(const Student& student) {
  std::string hashes = student.decoder().hash();
  for (const auto& [name, array] : student.state()) {
    hashes += content_hash(array.view());
  }
  return content_hash(hashes);
}

Array list_of(const std::vector<double>& numbers) {
  const Array array(Type::F64, {std::ssize(numbers)});
  std::ranges::copy(numbers, reinterpret_cast<double*>(array.data()));
  return array;
}

void add_history(const History& history, NamedArrays& tensors) {
  std::vector<double> steps;
  std::vector<double> losses;
  for (const auto& [step, loss] : history.validation_losses) {
    steps.push_back(static_cast<double>(step));
    losses.push_back(loss);
  }
  tensors.insert({{"losses", list_of(history.losses)},
                  {"gradient_norms", list_of(history.gradient_norms)},
                  {"rates", list_of(history.rates)},
                  {"validation_steps", list_of(steps)},
                  {"validation_losses", list_of(losses)}});
}

class SavedState {
 public:
  SavedState(const NamedArrays& tensors, std::filesystem::path file)
      : tensors_(tensors), file_(std::move(file)) {}

  void copy_to(const Array& array, const std::string& name) const {
    const Array& saved = tensor(name);
    if (saved.type() != array.type() || saved.shape() != array.shape()) refuse(name);
    std::memcpy(array.data(), saved.data(), array.bytes());
  }

  History history() const {
    const std::int64_t steps = tensor("losses").count();
    History history{numbers("losses", steps), numbers("gradient_norms", steps),
                    numbers("rates", steps)};
    const std::int64_t count = tensor("validation_losses").count();
    const std::vector<double> places = numbers("validation_steps", count);
    const std::vector<double> losses = numbers("validation_losses", count);
    for (std::int64_t at = 0; at < count; ++at) {
      history.validation_losses[saturate_integer(places[at], Type::I64)] = losses[at];
    }
    return history;
  }

 private:
  const Array& tensor(const std::string& name) const {
    if (!tensors_.contains(name)) refuse(name);
    return tensors_.at(name);
  }

  std::vector<double> numbers(const std::string& name, std::int64_t count) const {
    const Array array(Type::F64, {count});
    copy_to(array, name);
    const auto* const first = reinterpret_cast<const double*>(array.data());
    return {first, first + count};
  }

  [[noreturn]] void refuse(const std::string& name) const {
    fail("{} is damaged: its tensor {} is missing or of the wrong shape", file_.string(), name);
  }

  const NamedArrays& tensors_;
  std::filesystem::path file_;
};

}  // namespace

RunFolder::RunFolder(const Recipe& recipe, const checkpoint::Checkpoint& source,
                     const Vocabulary& vocabulary, const Decoder& decoder, Json settings)
    : recipe_(recipe),
      name_(source.name()),
      settings_(std::move(settings)),
      files_(vocabulary.own_files()) {
  // Weights that cannot be read would pass for another program's.
  if (!recipe.force && std::filesystem::exists(recipe.folder / checkpoint::kStateFile))
    open_saved(recipe.folder);
  checkpoint::check_destination(source, recipe.folder, checkpoint::Producer::Train, recipe.force);
  files_.merge(checkpoint::side_files_of(source));
  files_["config.json"] = config_of(source, decoder, vocabulary, recipe.bits);
}

bool RunFolder::is_saved_rounded(const language::NamedTensor& tensor) const {
  return recipe_.bits > 0 && language::is_rotated(tensor);
}

bool RunFolder::is_this_run(const std::map<std::string, std::string>& metadata) const {
  const std::string folder = recipe_.folder.string();
  if (!metadata.contains("version") || metadata.at("version") != kStateVersion ||
      !metadata.contains("settings"))
    fail("{} holds a run in another format than version {}; a later Dojo may have written it",
         folder, kStateVersion);
  const Json saved = parse_json(metadata.at("settings"), "a run's settings");
  for (const auto& [name, value] : settings_.items()) {
    const Json before = saved.contains(name) ? saved.at(name) : Json();
    if (before == value) continue;
    if (recipe_.force) return false;
    const std::string change = name.starts_with("--")
                                   ? fmt::format("{} was {}, and is {}", name,
                                                 printable(json_text(before)), json_text(value))
                                   : name + " differed";
    fail("{} holds another run, where {}; name another folder, or start afresh with --force",
         folder, change);
  }
  return true;
}

History RunFolder::resume(const Student& student) const {
  const auto state = checkpoint::read_training_state(recipe_.folder);
  if (!state && !recipe_.force && std::filesystem::exists(recipe_.folder / "config.json"))
    fail("{} holds a trained model, but not {} to go on from; name another folder, or use --force",
         recipe_.folder.string(), checkpoint::kStateFile);
  if (!state || !is_this_run(state->metadata)) return {};
  const SavedState saved(state->tensors, recipe_.folder / checkpoint::kStateFile);
  History history = saved.history();
  if (history.steps() > recipe_.steps) {
    if (recipe_.force) return {};
    fail("{} holds a run of {} steps already; name another folder, or start afresh with --force",
         recipe_.folder.string(), history.steps());
  }
  for (const auto& [name, array] : student.state()) {
    saved.copy_to(array, name);
  }
  const Decoder& decoder = student.decoder();
  const auto checkpoint = open_saved(recipe_.folder);
  const language::NamedTensors tensors = language::tensors_in(checkpoint, decoder.architecture);
  for (const auto& [name, weight] : decoder.weights) {
    const language::NamedTensor& tensor = tensors.at(name);
    if (is_saved_rounded(tensor)) {
      saved.copy_to(weight, tensor.name + kUnrounded);
    } else {
      std::memcpy(weight.data(), language::weight_values(checkpoint, tensor).data(),
                  weight.bytes());
    }
  }
  if (!state->metadata.contains("hash") || state->metadata.at("hash") != hash_of_arrays(student))
    fail(
        "the weights or the state in {} have changed since they were saved; restore them, or "
        "name another folder",
        recipe_.folder.string());
  return history;
}

void RunFolder::save(const Student& student, const History& history) const {
  checkpoint::Trained trained{.files = files_};
  trained.files[checkpoint::kCurvesFile] = render_curves(name_, recipe_, history);
  trained.state = {student.state(),
                   {{"version", kStateVersion},
                    {"settings", json_text(settings_)},
                    {"hash", hash_of_arrays(student)}}};
  add_history(history, trained.state.tensors);
  const Decoder& decoder = student.decoder();
  for (const auto& [name, weight] : decoder.weights) {
    const language::NamedTensor& tensor = decoder.tensors.at(name);
    if (is_saved_rounded(tensor)) trained.state.tensors[tensor.name + kUnrounded] = weight;
    trained.weights[tensor.name] = [this, &tensor, values = weight] {
      const Array saved = is_saved_rounded(tensor)
                              ? language::rounded_in_rotated_basis(values, recipe_.bits)
                              : values;
      return tensor.is_transposed ? checkpoint::transposed(saved) : saved;
    };
  }
  checkpoint::write_trained(recipe_.folder, trained, recipe_.force);
}

}  // namespace dojo::training
