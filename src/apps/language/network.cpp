#include "apps/language/network.h"

#include <algorithm>
#include <numeric>

#include "apps/language/replaced.h"
#include "apps/language/rotation.h"
#include "apps/language/weights.h"
#include "support/error.h"
#include "support/interruption.h"
#include "support/text.h"

namespace dojo::language {
namespace {

/// What the kernels are optimised for, beside a chunk's rows.
constexpr std::int64_t kUsualPages = 16;
constexpr std::int64_t kUsualTextLength = 128;

bool is_quantised(const checkpoint::Checkpoint& checkpoint) {
  return std::ranges::any_of(checkpoint.tensors(),
                             [](const auto& tensor) { return tensor.second.is_grouped; });
}

void require_sensible(const Settings& settings, const Architecture& architecture) {
  constexpr std::int64_t kLargestGroup = 4096;
  if (settings.context < 0 || settings.context > architecture.context)
    fail("the context must be from 1 to the model's {}, and is {}", architecture.context,
         settings.context);
  if (settings.group == 0) return;
  if (!settings.weights) fail("a group is for weights that are to be rounded to int8 or int4");
  if (settings.group < 0 || settings.group % 8 != 0 || settings.group > kLargestGroup)
    fail("a group must be a multiple of 8 up to {}, and is {}", kLargestGroup, settings.group);
}

std::int64_t count_layer_weights(const NamedTensors& tensors) {
  std::int64_t count = 0;
  for (const auto& [name, tensor] : tensors) {
    if (tensor.layer && tensor.info.shape.size() == 2)
      count += tensor.info.shape[0] * tensor.info.shape[1];
  }
  return count;
}

Tensor list_of(const std::vector<std::int64_t>& numbers) {
  return {numbers.data(), {std::ssize(numbers)}};
}

}  // namespace

Blueprint blueprint_of(const checkpoint::Checkpoint& checkpoint, const Settings& settings) {
  const Architecture architecture = architecture_of(checkpoint);
  require_sensible(settings, architecture);
  const bool rounds = settings.weights || is_quantised(checkpoint) || architecture.trained_bits > 0;
  const Type cache_type = settings.cache.value_or(rounds ? Type::F16 : Type::F32);
  const std::string text =
      replaced(architecture.text, "f16[", fmt::format("{}[", type_name(cache_type)));
  Model model = Model::from_text(text, {.sizes = architecture.sizes});

  Options options = settings.options;
  if (architecture.is_encoder) {
    options.typical.emplace("N", std::min(kUsualTextLength, architecture.context));
  } else {
    options.typical.insert({{"N", kChunkRows}, {"R", 1}, {"SLOTS", 1}, {"PAGES", kUsualPages}});
  }
  const auto tensors = tensors_for(model.weights(), architecture, checkpoint);
  if (architecture.trained_bits > 0)
    model = Model::from_text(with_rotated_inputs(model.outline(), tensors).text());
  const auto is_rounded = [&](const auto& entry) {
    return rounding_of(entry.second, settings).has_value();
  };
  if (settings.weights && !is_quantised(checkpoint) && std::ranges::none_of(tensors, is_rounded))
    fail("{} cannot be quantised, since no matrix's rows are a multiple of 8 long",
         checkpoint.name());
  return {.architecture = architecture,
          .model = model.bind(weights_for(tensors, architecture, checkpoint, settings)),
          .options = options,
          .cache_type = cache_type,
          .context = settings.context > 0 ? settings.context : architecture.context,
          .tensors = tensors};
}

void require_fit(std::span<const Token> tokens, const Blueprint& blueprint) {
  if (std::ssize(tokens) > blueprint.context)
    fail("the prompt has {} tokens, and the model's context holds {}", tokens.size(),
         blueprint.context);
  const std::int64_t vocabulary = blueprint.architecture.vocabulary();
  for (const Token token : tokens) {
    if (token < 0 || token >= vocabulary)
      fail("the token {} is outside the model's vocabulary of {}", token, vocabulary);
  }
}

void Rows::add(std::span<const Token> more, std::int64_t slot, std::int64_t first_position) {
  for (const Token token : more) {
    tokens.push_back(token);
    slots.push_back(slot);
    positions.push_back(first_position++);
  }
}

std::vector<Tensor> Rows::arguments(const Cache& cache) const {
  std::vector<Tensor> tensors = cache.tensors();
  for (const auto* numbers : {&tokens, &slots, &positions, &wanted}) {
    tensors.push_back(list_of(*numbers));
  }
  return tensors;
}

Network::Network(Blueprint blueprint)
    : blueprint_(std::move(blueprint)), kernel_(blueprint_.model.compile(blueprint_.options)) {}

double Network::operations_per_token(std::int64_t seen, std::int64_t per_logits) const {
  const Architecture& model = architecture();
  const std::int64_t group = model.sizes.contains("GROUP") ? model.sizes.at("GROUP") : 1;
  const std::int64_t attention = 2 * model.layers() * model.cache_heads() * group * model.head_size;
  const std::int64_t logits = model.vocabulary() * model.width / per_logits;
  return 2 *
         static_cast<double>(count_layer_weights(blueprint_.tensors) + (attention * seen) + logits);
}

Cache Network::new_cache(std::int64_t slots, std::int64_t length) const {
  return {architecture(), blueprint_.cache_type, slots, length};
}

void Network::forward(const Rows& rows, const Cache& cache, float* logits) const {
  std::vector<Tensor> arguments = rows.arguments(cache);
  arguments.emplace_back(logits, std::vector{std::ssize(rows.wanted), architecture().vocabulary()});
  kernel_(arguments);
}

std::int64_t Network::output_width() const {
  return architecture().is_encoder ? architecture().width : architecture().vocabulary();
}

std::vector<float> Network::outputs(std::span<const Token> tokens) const {
  require_fit(tokens, blueprint_);
  const std::int64_t count = std::ssize(tokens);
  const std::int64_t width = output_width();
  std::vector<float> outputs(count * width);
  if (count == 0) return outputs;
  if (architecture().is_encoder) {
    kernel_({list_of({tokens.begin(), tokens.end()}), Tensor(outputs.data(), {count, width})});
    return outputs;
  }
  const Cache cache = new_cache(1, count);
  for (std::int64_t start = 0; start < count; start += kChunkRows) {
    throw_if_interrupted();
    Rows rows;
    rows.add(tokens.subspan(start, std::min(kChunkRows, count - start)), 0, start);
    rows.wanted.resize(rows.size());
    std::iota(rows.wanted.begin(), rows.wanted.end(), 0);
    forward(rows, cache, &outputs[start * width]);
  }
  return outputs;
}

}  // namespace dojo::language
