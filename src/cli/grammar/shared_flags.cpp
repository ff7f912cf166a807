#include "cli/grammar/shared_flags.h"

#include "cli/grammar/typed_flags.h"
#include "cli/values.h"

namespace dojo::cli {

void add_json_flag(CLI::App& command, Invocation& invocation) {
  command.add_flag("--json", invocation.json, "Print one JSON document on standard output");
}

void add_force_flag(CLI::App& command, Invocation& invocation) {
  command.add_flag("--force", invocation.force.is_given, "Replace files that Dojo did not write");
}

CLI::Option* add_bytes(CLI::App& command, const std::string& flag,
                       std::optional<std::int64_t>& bytes) {
  const auto take = [flag, &bytes](const std::string& text) {
    try {
      bytes = parse_bytes(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(fmt::format("{}: {}", flag, error.what()));
    }
  };
  return command.add_option_function<std::string>(flag, take)->type_name("BYTES");
}

void add_target_flag(CLI::App& command, Invocation& invocation, const std::string& purpose,
                     std::string (*mistake_in)(const std::string&)) {
  const auto take = [&invocation](const std::string& list) {
    invocation.options.target = list;
    invocation.has_target = true;
  };
  command.add_option_function<std::string>("--target", take, purpose)
      ->type_name("NAME")
      ->check(mistake_in);
}

void remove_flags(CLI::App& command, const Words& flags) {
  for (const std::string& flag : flags) {
    command.remove_option(command.get_option(flag));
  }
}

void add_common_flags(CLI::App& command, Invocation& invocation) {
  Options& options = invocation.options;
  add_pairs(command, "--size", "NAME=COUNT", options.sizes, as_size)->description("Fix a size");
  add_pairs(command, "--typical", "NAME=COUNT", options.typical, as_size)
      ->description("Leave a size open, and optimise for this value");
  add_target_flag(
      command, invocation,
      "host (the default), another of `dojo targets`, a list such as avx2,avx512+amx, or a "
      ".json file",
      target_mistake);
  command
      .add_option("--runner", options.runner,
                  "Check and time through this command, as in 'ssh board'")
      ->type_name("CMD");
  add_number(command, "--threads", options.threads, 1)
      ->description("The most threads for a call; by default the usable cores");
  command
      .add_option("--kernel", options.kernel, "Which of the file's kernels; by default the last")
      ->type_name("NAME");
  command.add_option("--name", options.name, "The prefix of every export; by default the kernel's")
      ->type_name("NAME");
  command.add_flag("--strict", options.strict, "Never reorder or replace a float operation");
  command.add_flag("--unchecked", options.unchecked, "Accept a library that could not be checked");
  add_number(command, "--seed", options.seed, std::uint64_t{0})
      ->description("Picks the inputs for checking and timing, and the path of a search");
  add_json_flag(command, invocation);
}

void add_shape_flag(CLI::App& command, Options& options) {
  add_pairs(command, "--shape", "INPUT=1,3,H,W", options.shapes, as_shape)
      ->description("Give a model's input a shape");
}

void add_precision_flag(CLI::App& command, Options& options) {
  command
      .add_option("--precision", options.precision,
                  "Let matrix products round their operands to this")
      ->type_name("bf16|tf32");
}

void add_model_flags(CLI::App& command, Invocation& invocation) {
  Options& options = invocation.options;
  command.get_option("FILE")->description("A .dojo or .onnx file");
  add_pairs(command, "--const", "NAME=FILE", invocation.constant_files, as_text)
      ->description("Make an input a constant, from a .npy file, packed at build time");
  add_shape_flag(command, options);
  add_pairs(command, "--inout", "PAST=PRESENT", options.inout, as_text)
      ->description("Update a model's input in place with one of its outputs");
  add_precision_flag(command, options);
  command.add_flag("--embed-weights", options.embed_weights,
                   "Put the weights in the library itself");
}

void add_language_flags(CLI::App& command, Invocation& invocation) {
  language::Settings& settings = invocation.language;
  add_converted(command, "--weights", "int8 or int4", settings.weights, language::weights_named)
      ->description("Round a language model's matrices to this")
      ->type_name("int8|int4");
  add_group_flag(command, invocation);
  add_converted(command, "--cache", "f16 or f32", settings.cache, language::cache_named)
      ->description("The type of its keys and values; by default f16 if it is quantised")
      ->type_name("f16|f32");
  add_number(command, "--context", settings.context, std::int64_t{1})
      ->description("The most tokens of a sequence; by default all that the model allows");
}

void add_sampling_flags(CLI::App& command, GenerateFlags& flags) {
  add_number(command, "--max-tokens", flags.most_tokens, std::int64_t{0})
      ->description(
          fmt::format("The most tokens of a reply; by default {}", language::kUsualMostTokens));
  add_converted(command, "--temperature", "a number", flags.sampling.temperature,
                parse_number<double>)
      ->description("0, the default, takes the likeliest token")
      ->type_name("T");
  add_converted(command, "--top-p", "a number", flags.sampling.top_p, parse_number<double>)
      ->description("Sample among the likeliest tokens that have this much probability")
      ->type_name("P");
  add_number(command, "--top-k", flags.sampling.top_k, 0)
      ->description("Sample among this many of the likeliest tokens");
  command.add_option("--stop", flags.stops, "End the reply before this text")
      ->allow_extra_args(false)
      ->type_name("TEXT");
  command.add_option("--schema", flags.schema_file, "Hold the reply to this JSON schema")
      ->type_name("FILE");
}

void add_width_flags(CLI::App& command, QuantizeFlags& flags) {
  command
      .add_option("--wider", flags.wider,
                  "Give twice the bits to a language model's matrices that match")
      ->allow_extra_args(false)
      ->type_name("GLOB");
  add_bytes(command, "--max-bytes", flags.most_bytes)
      ->description("Or to those that hurt most, until its weights take this much, as in 100MB")
      ->needs("--calibration");
  command.add_option("--report", flags.page, "Write an HTML page of its layers' errors")
      ->type_name("PAGE")
      ->needs("--calibration");
  command.add_flag("--dry-run", flags.is_dry_run, "Only report those errors")
      ->needs("--calibration")
      ->excludes("-o");
}

void add_group_flag(CLI::App& command, Invocation& invocation) {
  add_number(command, "--group", invocation.language.group, std::int64_t{8})
      ->description(
          "How many of its weights share a scale; by default 64 for int8 and 32 for int4");
}

CLI::Option* add_directory(CLI::App& command, std::string& directory) {
  return command.add_option("-o", directory, "Where to write the library")->type_name("DIR");
}

void add_schedule(CLI::App& command, std::string& schedule, const std::string& purpose) {
  command.add_option("--schedule", schedule, purpose)->type_name("FILE");
}

void add_budget(CLI::App& command, Invocation& invocation, const std::string& purpose) {
  add_converted(command, "--budget", "a time such as 90, 30s, 5m or 1h", invocation.options.budget,
                as_seconds)
      ->description(purpose)
      ->type_name("TIME");
  command
      .add_option("--measurements", invocation.options.measurements,
                  "End the search after this many")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000'000).description(""));
}

void add_search_flags(CLI::App& command, Invocation& invocation, const std::string& purpose) {
  add_budget(command, invocation, purpose);
  command
      .add_option("--search", invocation.options.search,
                  "anneal (the default), random, agent or llm")
      ->type_name("NAME")
      ->check(search_mistake);
  Options& options = invocation.options;
  command.add_option("--start", options.start, "From the expert (the default) or plain program")
      ->type_name("NAME")
      ->check(CLI::IsMember(start_names()).description(""));
  command
      .add_option(
          "--policy", options.policy,
          "What the agent starts from, or none; by default what dojo learn left in the cache")
      ->type_name("FILE");
  command
      .add_option("--endpoint", options.endpoint, "An OpenAI-compatible server, for agent or llm")
      ->type_name("URL");
  command.add_option("--model", options.model, "Which of the endpoint's models")->type_name("NAME");
}

CLI::Option* add_file(CLI::App& command, Invocation& invocation, const std::string& purpose,
                      const std::string& name) {
  const auto take = [&invocation](const std::string& file) { invocation.files = {file}; };
  return command.add_option_function<std::string>(name, take, purpose)->type_name("")->required();
}

}  // namespace dojo::cli
