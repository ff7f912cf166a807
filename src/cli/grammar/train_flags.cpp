#include "cli/grammar/train_flags.h"

#include <cmath>

#include "apps/training/optimisers.h"
#include "cli/grammar/shared_flags.h"
#include "cli/grammar/typed_flags.h"
#include "cli/values.h"

namespace dojo::cli {
namespace {

constexpr std::int64_t kOne = 1;

std::optional<double> as_amount(const std::string& text) {
  const std::optional<double> number = parse_number<double>(text);
  return number && std::isfinite(static_cast<float>(*number)) && *number >= 0 ? number
                                                                              : std::nullopt;
}

template <class Value>
CLI::Option* add_amount(CLI::App& command, const std::string& flag, Value& value) {
  return add_converted(command, flag, "a number of 0 or more", value, as_amount);
}

void add_data_flags(CLI::App& command, training::Recipe& recipe) {
  command.add_option("--data", recipe.data, "Text, or JSON Lines with text or messages")
      ->type_name("FILE")
      ->required();
  add_number(command, "--steps", recipe.steps, kOne)->description("How many updates")->required();
  add_number(command, "--batch", recipe.batch, kOne)
      ->description("The sequences of each")
      ->required();
  add_number(command, "--context", recipe.context, kOne)
      ->description("The tokens of a sequence")
      ->required();
  command.add_option("-o", recipe.folder, "Where to write the checkpoint, or to resume from")
      ->type_name("DIR")
      ->required();
  command.add_flag("--in-order", recipe.is_in_order, "Do not shuffle the sequences");
}

void add_optimiser_flags(CLI::App& command, training::Recipe& recipe) {
  command
      .add_option("--optimizer", recipe.optimiser,
                  "adamw (the default), muon, shampoo, soap, scion or psgd")
      ->type_name("NAME")
      ->transform(CLI::IsMember(training::optimiser_names(), CLI::ignore_case).description(""));
  add_amount(command, "--lr", recipe.rate)
      ->description("The learning rate at its peak; by default one that suits the optimiser")
      ->type_name("RATE");
  add_converted(command, "--warmup", "a number of steps", recipe.warmup_steps, as_size)
      ->description("The steps over which it rises; by default 5% of them")
      ->type_name("N");
  add_converted(command, "--decay", "a number of steps", recipe.decay_steps, as_size)
      ->description("The last steps, over which it falls; by default 20% of them")
      ->type_name("N");
  add_amount(command, "--weight-decay", recipe.weight_decay)
      ->description("Of the matrices, as in AdamW; by default 0")
      ->type_name("X");
  add_amount(command, "--clip", recipe.clip)
      ->description("The largest norm of a gradient; by default 1, and 0 allows any")
      ->type_name("NORM");
}

void add_validation_flags(CLI::App& command, training::Recipe& recipe) {
  command.add_option("--validation", recipe.validation, "By default the last tenth of the data")
      ->type_name("FILE");
  add_number(command, "--validate-every", recipe.validate_every, kOne)
      ->description("Steps between validations; by default a tenth of them");
  add_number(command, "--validation-tokens", recipe.validation_tokens, kOne)
      ->description("The most tokens of each");
  add_amount(command, "--stop-at", recipe.stop_at)
      ->description("End at the first validation loss that is this low")
      ->type_name("LOSS");
  add_number(command, "--save-every", recipe.save_every, kOne)
      ->description("Steps between checkpoints; by default about a minute's");
}

void add_compression_flags(CLI::App& command, training::Recipe& recipe) {
  const auto as_bits = [](const std::string& text) -> std::optional<int> {
    const std::optional<Type> type = language::weights_named(text);
    return type ? std::optional(bit_size(*type)) : std::nullopt;
  };
  add_converted(command, "--qat", "int8 or int4", recipe.bits, as_bits)
      ->description("Train with the layers' products rounded to this")
      ->type_name("int8|int4");
  add_converted(command, "--sparsity", "a share from 0 to under 1, such as 0.8", recipe.sparsity,
                as_sparsity)
      ->description("Prune this share of the blocks of the layers' matrices")
      ->type_name("SHARE");
  const auto take_block = [&recipe](const std::string& text) {
    const std::optional<sparse::BlockShape> block = as_block(text);
    if (!block)
      throw CLI::ValidationError(
          fmt::format("--block takes two sides from 1 to 1024, such as 32x32, not '{}'", text));
    recipe.block_rows = block->rows;
    recipe.block_columns = block->columns;
  };
  command
      .add_option_function<std::string>("--block", take_block,
                                        "A block's outputs and inputs; by default 32x32")
      ->type_name("32x32")
      ->needs("--sparsity");
  command.add_option("--only", recipe.pruned, "Prune only the matrices that match")
      ->allow_extra_args(false)
      ->type_name("GLOB")
      ->needs("--sparsity");
  command
      .add_option("--teacher", recipe.teacher,
                  "Distil from this model, or none; by default from MODEL if that is pruned")
      ->type_name("MODEL");
}

}  // namespace

void add_train_flags(CLI::App& command, training::Recipe& recipe) {
  add_data_flags(command, recipe);
  add_optimiser_flags(command, recipe);
  add_validation_flags(command, recipe);
  add_compression_flags(command, recipe);
  add_bytes(command, "--memory", recipe.memory)
      ->description("The most workspace of a step, as in 2GB; layers are computed again to fit");
}

}  // namespace dojo::cli
