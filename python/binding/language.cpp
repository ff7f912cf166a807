#include "binding/language.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "apps/language/language_model.h"
#include "binding/building.h"
#include "binding/tuning.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace dojo::python {
namespace {

namespace nb = nanobind;
using language::LanguageModel;
using language::Token;
using Floats = nb::ndarray<nb::numpy, float, nb::ndim<1>>;

Floats as_ndarray(std::vector<float> values) {
  auto* const owned = new std::vector<float>(std::move(values));
  const nb::capsule owner(
      owned, [](void* vector) noexcept { delete static_cast<std::vector<float>*>(vector); });
  return {owned->data(), {owned->size()}, owner};
}

std::unique_ptr<LanguageModel> open_language_model(const std::string& model, const Options& options,
                                                   const std::string& weights, std::int64_t group,
                                                   const std::string& cache, std::int64_t context) {
  const language::Settings settings{language::weights_named(weights), group,
                                    language::cache_named(cache), context, options};
  if (!weights.empty() && !settings.weights)
    fail("weights must be int8 or int4, not {}", in_quotes(weights));
  if (!cache.empty() && !settings.cache) fail("cache must be f16 or f32, not {}", in_quotes(cache));
  std::unique_ptr<LanguageModel> opened;
  run_until_signal([&] {
    opened = std::make_unique<LanguageModel>(
        checkpoint::Checkpoint::open(model, checkpoint::progress_on_stderr()), settings);
  });
  return opened;
}

Floats outputs_for(const LanguageModel& model, const std::vector<Token>& tokens) {
  std::vector<float> outputs;
  {
    const Building building;
    run_until_signal([&] { outputs = model.network().outputs(tokens); });
  }
  return as_ndarray(std::move(outputs));
}

Floats embedding_of(LanguageModel& model, const std::string& text, bool truncates) {
  std::vector<float> embedding;
  {
    const Building building;
    embedding = model.embed(text, truncates);
  }
  return as_ndarray(std::move(embedding));
}

void define_request(nb::module_& module) {
  using language::Request;
  const auto construct = [](Request* request, std::int64_t most_tokens, double temperature,
                            double top_p, int top_k, const std::vector<std::string>& stops,
                            const std::optional<std::string>& schema) {
    Request made{{}, most_tokens, {temperature, top_p, top_k}, stops};
    if (schema) made.schema = sampling::Schema::parse(*schema, "schema");
    new (request) Request(std::move(made));
  };
  nb::class_<Request>(module, "Request")
      .def("__init__", construct, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none());
  module.attr("USUAL_MAX_TOKENS") = language::kUsualMostTokens;
}

void define_text(nb::class_<LanguageModel>& model) {
  const nb::call_guard<Building> unlocked;
  const auto encode = [](LanguageModel& self, const std::string& text) {
    return self.prompter().tokenizer().encode(text);
  };
  const auto decode = [](LanguageModel& self, const std::vector<Token>& tokens) {
    return self.prompter().tokenizer().decode(tokens);
  };
  const auto of_text = [](LanguageModel& self, const std::string& text) {
    return self.prompter().of_text(text);
  };
  const auto of_messages = [](LanguageModel& self, const std::string& json) {
    return self.prompter().of_messages(parse_json(json, "a list of messages"));
  };
  model.def("encode", encode, unlocked)
      .def("decode", decode, unlocked)
      .def("prompt_of_text", of_text, unlocked)
      .def("prompt_of_messages", of_messages, unlocked);
}

void define_generation(nb::class_<LanguageModel>& model) {
  using Id = language::Generator::Id;
  const nb::call_guard<Building> unlocked;
  const auto start = [](LanguageModel& self, language::Request request, std::vector<Token> prompt,
                        std::uint64_t seed) {
    request.prompt = std::move(prompt);
    request.sampling.seed = seed;
    return self.generator().start(std::move(request));
  };
  const auto advance = [](LanguageModel& self, Id id) {
    const language::Output output = self.generator().advance(id);
    return std::pair(output.text, output.ending.has_value());
  };
  model.def("start", start, unlocked)
      .def("advance", advance, unlocked)
      .def("cancel", [](LanguageModel& self, Id id) { self.generator().cancel(id); }, unlocked);
}

}  // namespace

void define_language_model(nb::module_& module) {
  define_request(module);
  nb::class_<LanguageModel> model(module, "LanguageModel");
  define_text(model);
  define_generation(model);
  model.def("outputs", outputs_for)
      .def("embed", embedding_of)
      .def_prop_ro("name", &LanguageModel::name)
      .def_prop_ro("warnings",
                   [](const LanguageModel& self) { return self.network().kernel().warnings(); })
      .def_prop_ro("weight_bytes",
                   [](const LanguageModel& self) { return self.network().kernel().weight_bytes(); })
      .def_prop_ro("context", [](const LanguageModel& self) { return self.network().context(); })
      .def_prop_ro("output_width",
                   [](const LanguageModel& self) { return self.network().output_width(); });
  module.def("open_language_model", open_language_model, nb::call_guard<Building>());
}

}  // namespace dojo::python
