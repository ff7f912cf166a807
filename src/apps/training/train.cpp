#include "apps/training/train.h"

#include <algorithm>
#include <cmath>

#include "apps/training/run_folder.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace dojo::training {
namespace {

constexpr std::int64_t kMostSteps = 100'000'000;
constexpr std::int64_t kMostRows = std::int64_t{1} << 24;
constexpr double kSecondsBetweenSaves = 60;
/// So saving takes at most a twentieth of the time.
constexpr double kLeastWaitOverSave = 20;

const Recipe& sensible(const Recipe& recipe) {
  if (recipe.steps > kMostSteps) fail("the limit of --steps is {}", kMostSteps);
  if (recipe.batch > kMostRows / recipe.context)
    fail("the limit of --batch times --context is {}", kMostRows);
  if (recipe.bits > 0 && recipe.sparsity > 0)
    fail("--qat and --sparsity do not go together, since the grid has no zero");
  return recipe;
}

checkpoint::Checkpoint open_model(const std::string& model) {
  const std::filesystem::path path(model);
  std::error_code absent;
  if (path.extension() == ".json" && !std::filesystem::is_directory(path, absent))
    return checkpoint::Checkpoint::without_weights(path);
  const auto has = [&](const char* name) { return std::filesystem::exists(path / name, absent); };
  if (has("config.json") && !has("model.safetensors") && !has("model.safetensors.index.json"))
    fail("{} has no model.safetensors; to start from random weights, name {}", model,
         (path / "config.json").string());
  return checkpoint::Checkpoint::open(model, checkpoint::progress_on_stderr());
}

Decoder decoder_for(const Recipe& recipe, const checkpoint::Checkpoint& checkpoint) {
  const std::int64_t context = language::architecture_of(checkpoint).context;
  if (recipe.context > context)
    fail("--context is {}, and that of {} is {}, by its positions or its sliding window",
         recipe.context, checkpoint.name(), context);
  return decoder_of(checkpoint, recipe.options.seed);
}

/// By default, a trained model that is pruned learns from itself as it was.
std::optional<Decoder> teacher_for(const Recipe& recipe, const checkpoint::Checkpoint& source,
                                   const Decoder& student) {
  const bool teaches_itself = recipe.sparsity > 0 && !source.tensors().empty();
  if (recipe.teacher == "none" || (recipe.teacher.empty() && !teaches_itself)) return std::nullopt;
  const checkpoint::Checkpoint checkpoint =
      recipe.teacher.empty() ? source : open_model(recipe.teacher);
  if (checkpoint.tensors().empty()) fail("the teacher {} has no weights", checkpoint.name());
  Decoder teacher = decoder_for(recipe, checkpoint);
  if (teacher.architecture.vocabulary() != student.architecture.vocabulary())
    fail("the teacher has a vocabulary of {}, and the model one of {}",
         teacher.architecture.vocabulary(), student.architecture.vocabulary());
  return teacher;
}

bool is_all_finite(const Array& array) {
  const std::span values(reinterpret_cast<const float*>(array.data()), array.count());
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

class Trainer {
 public:
  Trainer(const Recipe& recipe, const Listener& listener)
      : recipe_(sensible(recipe)),
        listener_(listener),
        source_(open_model(recipe.model)),
        schedule_(recipe, language::architecture_of(source_), !source_.tensors().empty()),
        student_(decoder_for(recipe, source_), recipe, schedule_),
        teacher_(teacher_for(recipe, source_, student_.decoder())),
        vocabulary_(source_, student_.decoder().architecture.vocabulary()),
        data_(recipe, vocabulary_),
        folder_(recipe, source_, vocabulary_, student_.decoder(), fixed_settings()),
        batch_({recipe.batch, recipe.context}) {}

  Outcome run() {
    history() = folder_.resume(student_);
    outcome_.resumed_after = saved_steps_ = history().steps();
    outcome_.parameters = student_.decoder().parameter_count();
    outcome_.rate = schedule_.rate;
    if (is_finished()) {
      listener_.tell(fmt::format("{} holds this run, finished", recipe_.folder.string()));
    } else {
      prepare();
      take_steps();
    }
    outcome_.sparsity = student_.sparsity();
    return outcome_;
  }

 private:
  History& history() { return outcome_.history; }

  Json fixed_settings() const {
    const auto given = [](const auto& value) { return value ? Json(*value) : Json(); };
    Json settings{{"--optimizer", recipe_.optimiser},
                  {"--lr", schedule_.rate},
                  {"--warmup", given(recipe_.warmup_steps)},
                  {"--decay", given(recipe_.decay_steps)},
                  {"--weight-decay", recipe_.weight_decay},
                  {"--clip", recipe_.clip},
                  {"--batch", recipe_.batch},
                  {"--context", recipe_.context},
                  {"--in-order", recipe_.is_in_order},
                  {"--seed", recipe_.options.seed},
                  {"--precision", recipe_.options.precision},
                  {"--qat", recipe_.bits},
                  {"--sparsity", recipe_.sparsity},
                  {"the model's settings", content_hash(source_.config())},
                  {"the first weights", source_.tensors().empty() ? "" : student_.decoder().hash()},
                  {"the teacher", teacher_ ? teacher_->hash() : ""},
                  {"the data", data_.training().hash()},
                  {"the data for validation", data_.validation().hash()}};
    // More steps would move the course of pruning back, and so revive blocks.
    if (schedule_.pruning) {
      settings.update({{"--steps", recipe_.steps},
                       {"--only", recipe_.pruned},
                       {"--block", Json::array({recipe_.block_rows, recipe_.block_columns})}});
    }
    return settings;
  }

  bool is_finished() {
    const std::int64_t done = history().steps();
    const auto validated = history().validation_losses.find(done);
    if (validated == history().validation_losses.end()) return false;
    const bool is_pruned = !schedule_.pruning || done >= schedule_.pruning->end;
    return done == recipe_.steps ||
           (recipe_.stop_at && validated->second <= *recipe_.stop_at && is_pruned);
  }

  void prepare() {
    listener_.tell(fmt::format("{}: {} parameters, {} tokens to train on, and a rate of {:.3g}",
                               source_.name(), outcome_.parameters, data_.training().size(),
                               schedule_.rate));
    if (saved_steps_ > 0) listener_.tell(fmt::format("resuming after step {}", saved_steps_));
    listener_.tell("compiling the step, which can take minutes, unless it is in the cache");
    student_.compile(teacher_);
    for (const std::string& warning : student_.warnings()) {
      listener_.tell("dojo: warning: " + warning);
    }
    outcome_.samples_validation = data_.validation_starts(schedule_.interim_tokens) !=
                                  data_.validation_starts(schedule_.validation_tokens);
    outcome_.workspace_bytes = student_.workspace_bytes();
    outcome_.recomputed_blocks = student_.recomputed_blocks();
    if (recipe_.memory) {
      listener_.tell(fmt::format("a step takes {}, and computes {} of the {} blocks again",
                                 bytes_text(static_cast<double>(outcome_.workspace_bytes)),
                                 outcome_.recomputed_blocks,
                                 2 * student_.decoder().architecture.layers()));
    }
  }

  void take_steps() {
    const std::function<bool()> should_stop = listener_.watch_for_stop();
    since_save_ = {};
    while (!is_finished()) {
      if (history().steps() < recipe_.steps) take_step();
      const std::int64_t done = history().steps();
      const bool is_last = done == recipe_.steps;
      const bool validates = is_last || done % schedule_.validate_every == 0;
      if (validates) {
        history().validation_losses[done] =
            validation_loss(is_last ? schedule_.validation_tokens : schedule_.interim_tokens);
      }
      listener_.on_step(outcome_);
      const bool stops = should_stop();
      if (stops || is_finished() || is_save_due(validates)) save(validates);
      if (stops && !is_finished())
        fail("stopped after step {}; the same command goes on from there", done);
    }
  }

  void take_step() {
    const Stopwatch stopwatch;
    const std::int64_t done = history().steps();
    data_.fill_for_step(done, batch_);
    const double norm = student_.learn(batch_, done);
    const double loss = batch_.total_loss() / static_cast<double>(batch_.counted());
    require_finite(std::isfinite(loss), "the loss", done + 1);
    require_finite(std::isfinite(norm), "the gradient", done + 1);
    history().losses.push_back(loss);
    history().gradient_norms.push_back(norm);
    history().rates.push_back(schedule_.rate * schedule_.share_after(done));
    seconds_ += outcome_.step_seconds.emplace_back(stopwatch.seconds());
    const std::int64_t tokens = std::ssize(outcome_.step_seconds) * recipe_.batch * recipe_.context;
    outcome_.tokens_per_second = static_cast<double>(tokens) / seconds_;
  }

  double validation_loss(std::int64_t tokens) {
    const std::vector<std::int64_t> starts = data_.validation_starts(tokens);
    double total = 0;
    std::int64_t counted = 0;
    for (std::int64_t first = 0; first < std::ssize(starts); first += recipe_.batch) {
      const std::int64_t count = std::min(recipe_.batch, std::ssize(starts) - first);
      batch_.fill(data_.validation(), std::span(starts).subspan(first, count));
      student_.evaluate(batch_);
      total += batch_.total_loss();
      counted += batch_.counted();
    }
    require_finite(std::isfinite(total), "the validation loss", history().steps());
    return total / static_cast<double>(counted);
  }

  bool is_save_due(bool has_validated) {
    if (recipe_.save_every > 0) return history().steps() % recipe_.save_every == 0;
    const double waited = since_save_.seconds();
    return waited >= kLeastWaitOverSave * save_seconds_ &&
           (has_validated || waited >= kSecondsBetweenSaves);
  }

  /// A good checkpoint never gives way to one that is not.
  void save(bool has_validated) {
    const Stopwatch stopwatch;
    if (!has_validated) validation_loss(recipe_.context);
    for (const auto& [name, weight] : student_.decoder().weights) {
      require_finite(is_all_finite(weight), "a weight", history().steps());
    }
    folder_.save(student_, history());
    saved_steps_ = history().steps();
    save_seconds_ = stopwatch.seconds();
    since_save_ = {};
  }

  void require_finite(bool is_finite, const char* what, std::int64_t step) const {
    if (is_finite) return;
    const std::string kept = saved_steps_ > 0 ? fmt::format("{} keeps the checkpoint of step {}",
                                                            recipe_.folder.string(), saved_steps_)
                                              : "no checkpoint was written";
    fail("{} is not finite at step {}, and {}; try a lower --lr than {:.3g}", what, step, kept,
         schedule_.rate);
  }

  const Recipe& recipe_;
  const Listener& listener_;
  checkpoint::Checkpoint source_;
  Schedule schedule_;
  Student student_;
  std::optional<Decoder> teacher_;
  Vocabulary vocabulary_;
  Data data_;
  RunFolder folder_;
  Batch batch_;
  Outcome outcome_;
  double seconds_ = 0;
  std::int64_t saved_steps_ = 0;
  double save_seconds_ = 0;
  Stopwatch since_save_;
};

}  // namespace

Outcome train(const Recipe& recipe, const Listener& listener) {
  return Trainer(recipe, listener).run();
}

}  // namespace dojo::training
