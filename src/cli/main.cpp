// The command line. CLI11 is slow to compile, so no other file sees it.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <new>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/numbers.h"
#include "cli/values.h"
#include "cluster/world.h"
#include "dojo/error.h"
#include "driver/version.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

using Words = std::vector<std::string>;

/// Adds a flag that may be repeated, each time with one `NAME=VALUE`, to fill `values`.
template <class Value, class Convert>
CLI::Option* add_pairs(CLI::App& command, const std::string& flag, const std::string& form,
                       std::map<std::string, Value>& values, Convert convert) {
  const auto take = [flag, form, convert, &values](const Words& pairs) {
    for (const std::string& pair : pairs) {
      const std::size_t equals = pair.find('=');
      const bool has_both = equals != std::string::npos && equals > 0 && equals + 1 < pair.size();
      const std::optional<Value> value = has_both ? convert(pair.substr(equals + 1)) : std::nullopt;
      if (!value)
        throw CLI::ValidationError(fmt::format("{} takes {}, not '{}'", flag, form, pair));
      if (!values.emplace(pair.substr(0, equals), *value).second) {
        throw CLI::ValidationError(fmt::format("{} gives {} twice", flag, pair.substr(0, equals)));
      }
    }
  };
  return command.add_option_function<Words>(flag, take)->allow_extra_args(false)->type_name(form);
}

/// Adds a flag for a decimal number. CLI11 would read 010 as 8, and -1 as a large seed.
template <class Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Number& value, Number least) {
  const auto take = [flag, least, &value](const std::string& text) {
    const std::optional<Number> number = parse_number<Number>(text);
    if (!number || *number < least) {
      throw CLI::ValidationError(
          fmt::format("{} takes a whole number of at least {}, not '{}'", flag, least, text));
    }
    value = *number;
  };
  return command.add_option_function<std::string>(flag, take)->type_name("N");
}

void add_json_flag(CLI::App& command, Invocation& invocation) {
  command.add_flag("--json", invocation.json, "Print one JSON document on standard output");
}

void add_target_flag(CLI::App& command, Invocation& invocation, const std::string& purpose,
                     std::string (*mistake_in)(const std::string&) = target_mistake) {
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
  add_target_flag(command, invocation,
                  "host (the default), another of `dojo targets`, a list such as x86-64,avx2, or a "
                  ".json file");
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
  add_number(command, "--seed", options.seed, std::uint64_t{0})
      ->description("Picks the inputs for checking and timing, and the path of a search");
  add_json_flag(command, invocation);
}

void add_shape_flag(CLI::App& command, Options& options) {
  add_pairs(command, "--shape", "INPUT=1,3,H,W", options.shapes, as_shape)
      ->description("Give a model's input a shape");
}

void add_model_flags(CLI::App& command, Invocation& invocation) {
  Options& options = invocation.options;
  command.get_option("FILE")->description("A .dojo or .onnx file");
  add_pairs(command, "--const", "NAME=FILE", invocation.constant_files, as_text)
      ->description("Make an input a constant, from a .npy file, packed at build time");
  add_shape_flag(command, options);
  add_pairs(command, "--inout", "PAST=PRESENT", options.inout, as_text)
      ->description("Update a model's input in place with one of its outputs");
  command.add_flag("--embed-weights", options.embed_weights,
                   "Put the weights in the library itself");
}

/// Adds a flag whose text `convert` turns into `value`, unless it is not of the `form` described.
template <class Value, class Convert>
CLI::Option* add_converted(CLI::App& command, const std::string& flag, const std::string& form,
                           Value& value, Convert convert) {
  const auto take = [flag, form, convert, &value](const std::string& text) {
    const std::optional<Value> converted = convert(text);
    if (!converted)
      throw CLI::ValidationError(fmt::format("{} takes {}, not '{}'", flag, form, text));
    value = *converted;
  };
  return command.add_option_function<std::string>(flag, take);
}

/// The same for a flag that may be repeated.
template <class Value, class Convert>
CLI::Option* add_each_converted(CLI::App& command, const std::string& flag, const std::string& form,
                                std::vector<Value>& values, Convert convert) {
  const auto take = [flag, form, convert, &values](const Words& texts) {
    for (const std::string& text : texts) {
      const std::optional<Value> converted = convert(text);
      if (!converted)
        throw CLI::ValidationError(fmt::format("{} takes {}, not '{}'", flag, form, text));
      values.push_back(*converted);
    }
  };
  return command.add_option_function<Words>(flag, take)->allow_extra_args(false);
}

using Command = void (*)(const Invocation&);

/// The command line's grammar, and what parsing it leaves.
struct Parser {
  Parser() {
    app.set_version_flag("--version", fmt::format("dojo {}", version()));
    app.require_subcommand(1);
    add_command("check", "Parse and type-check a file", check_command);

    CLI::App& run = add_command("run", "Run a kernel or model on .npy files", run_command);
    add_pairs(run, "--input", "NAME=VALUE", invocation.inputs, as_text)
        ->description("A .npy file for an array, or a number for a scalar or size");
    add_pairs(run, "--output", "NAME=FILE", invocation.outputs, as_text)
        ->description("Where to save a result or an inout array");

    CLI::App& build = add_command("build", "Write a checked C library", build_command);
    add_directory(build)->required();
    add_schedule(build, "Play these moves, in place of the best known");
    build.add_flag("--fortran", invocation.writes_fortran, "Write a Fortran module too");

    CLI::App& tune =
        add_command("tune", "Search for a faster schedule, remember it and build", tune_command);
    add_directory(tune);
    add_search_flags(tune, "How long to search, as in 90, 30s, 5m or 1h; by default 30s");

    CLI::App& bench =
        add_command("bench", "Time kernels against their plain loops and the machine's limit",
                    bench_command, /*takes_many_files=*/true);
    bench.add_flag("--no-plain", invocation.skip_plain_loops, "Do not time the plain loops");
    add_schedule(bench, "Play these moves, in place of the best known");

    for (const char* name : {"check", "run", "build", "tune", "bench"}) {
      add_model_flags(*app.get_subcommand(name), invocation);
    }
    add_learn_command();
    add_grad_command();
    add_sparsify_command();
    add_pack_command();
    add_deploy_command();
    add_scale_command();
    add_game_commands();
    add_store_commands();
    add_targets_command();
  }

  void add_learn_command() {
    CLI::App& learn = add_command("learn", "Train the agent on kernels and on the tuning store",
                                  learn_command, /*takes_many_files=*/true);
    learn.get_option("FILE")->required(false)->description("Any .dojo files to search first");
    learn.add_option("-o", invocation.output, "Where to save the policy; by default in the cache")
        ->type_name("FILE");
    add_search_flags(learn, "How long to search each file, as in 90, 30s or 5m; by default 30s");
    remove_flags(learn, {"--search", "--name"});
    learn.get_option("--policy")->description("What those searches start from, or none");
    learn.get_option("--endpoint")->description("An OpenAI-compatible server to embed programs");
    for (const char* flag : {"--budget", "--start", "--measurements", "--policy"}) {
      learn.get_option(flag)->needs("FILE");
    }
  }

  void add_grad_command() {
    CLI::App& grad = add_command("grad", "Print the kernel of a gradient", grad_command);
    GradientRequest& request = invocation.gradient;
    grad.get_option("FILE")->description("A .dojo or .onnx file");
    add_shape_flag(grad, invocation.options);
    grad.add_option("--wrt", request.wrt, "The parameters to differentiate; by default every float")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("x,w");
    grad.add_flag("--value", request.returns_value, "Return the results too");
    const auto take_memory = [&request](const std::string& text) {
      try {
        request.memory = parse_bytes(text);
      } catch (const Error& error) {
        throw CLI::ValidationError(fmt::format("--memory: {}", error.what()));
      }
    };
    grad.add_option_function<std::string>("--memory", take_memory,
                                          "The most workspace, as in 200MB")
        ->type_name("BYTES");
  }

  void add_sparsify_command() {
    CLI::App& sparsify =
        add_command("sparsify", "Prune a model's weights to blocks", sparsify_command);
    PruningRequest& request = invocation.pruning;
    sparsify.get_option("FILE")->description("An .onnx file");
    remove_flags(sparsify, {"--kernel", "--name", "--strict"});
    sparsify.add_option("-o", invocation.output, "Where to write the pruned model")
        ->type_name("FILE")
        ->required();
    add_converted(sparsify, "--sparsity", "a share from 0 to under 1, such as 0.8",
                  request.sparsity, as_sparsity)
        ->description("The share of each matrix's blocks to zero")
        ->type_name("SHARE")
        ->required();
    add_converted(sparsify, "--block", "two sides from 1 to 1024, such as 32x32", request.block,
                  as_block)
        ->description("A block's outputs and inputs; by default 32x32")
        ->type_name("32x32");
    sparsify.add_option("--only", request.only, "Prune only the weights or nodes that match")
        ->allow_extra_args(false)
        ->type_name("GLOB");
    sparsify.add_option("--keep-dense", request.dense, "Leave alone those that match")
        ->allow_extra_args(false)
        ->type_name("GLOB");
    add_pairs(sparsify, "--input", "NAME=FILE", invocation.inputs, as_text)
        ->description("A sample input, on which both models are compared");
    add_shape_flag(sparsify, invocation.options);
  }

  void add_pack_command() {
    CLI::App& pack = add_command("pack", "Write a bundle that is specialised where it lands",
                                 pack_command, /*takes_many_files=*/true);
    add_model_flags(pack, invocation);
    pack.get_option("FILE")->description("One or more .dojo or .onnx files");
    pack.add_option("-o", invocation.directory, "Where to write it, as an OCI image layout")
        ->type_name("BUNDLE")
        ->required();
    pack.add_option("--kind", invocation.kind,
                    "ir (the default), for dojo deploy; or source, for a C compiler alone")
        ->type_name("KIND")
        ->check(CLI::IsMember({"ir", "source"}).description(""));
    remove_flags(pack, {"--target", "--runner"});
    add_target_flag(pack, invocation,
                    "Whose schedules or C it holds; by default x86-64,avx2,avx512,neon,rvv",
                    targets_mistake);
    pack.get_option("--threads")->description("The most threads for a call; by default 8");
    add_pairs(pack, "--input", "NAME=VALUE", invocation.inputs, as_text)
        ->description("An input of the test vector; by default they are made up");
  }

  void add_deploy_command() {
    CLI::App& deploy =
        add_command("deploy", "Build a bundle's libraries for this machine", deploy_command);
    remove_flags(deploy, {"FILE", "--kernel", "--name", "--strict"});
    add_file(deploy, "What dojo pack wrote, or a tar of it; it may end in :TAG", "BUNDLE");
    add_directory(deploy)->description(
        "Where to write the libraries, in place of an earlier deployment");
    add_budget(deploy, "Search for this long first, as in 90, 30s, 5m or 1h");
    deploy.add_flag("--dry-run", invocation.is_dry_run, "Only say what would be chosen")
        ->excludes("--budget");
    deploy
        .add_option("--cpuinfo", invocation.cpuinfo,
                    "Choose for the machine whose /proc/cpuinfo this is")
        ->type_name("FILE")
        ->needs("--dry-run")
        ->excludes("--target");
    deploy.callback([this] {
      if (invocation.directory.empty() && !invocation.is_dry_run) throw CLI::RequiredError("-o");
      chosen = deploy_command;
    });
  }

  void add_scale_command() {
    CLI::App& scale =
        add_command("scale", "Predict the time at sizes too large to try", scale_command);
    ScaleFlags& flags = invocation.scale;
    add_model_flags(scale, invocation);
    remove_flags(scale, {"--name", "--embed-weights"});
    scale.get_option("FILE")->required(false)->description(
        "A .dojo or .onnx file, or measurements: CSV, or Extra-P's text or JSON");
    scale.add_option("--command", flags.command, "Or any program, as in './app {N}'")
        ->type_name("CMD")
        ->excludes("FILE");
    add_each_converted(scale, "--vary",
                       "a rising range above 0 such as N=64..1024, or a list such as N=10,20,50",
                       flags.variations, scaling::parse_variation)
        ->description("Measure at these values")
        ->type_name("N=64..1024");
    add_each_converted(scale, "--predict", "a point such as p=1024,n=9000", flags.predictions,
                       as_point)
        ->description("Predict at this point")
        ->type_name("N=8192");
    add_number(scale, "--repeats", flags.repeats, 1)
        ->description("How often to time each point")
        ->needs("--vary");
    scale
        .add_option("--prior", flags.prior,
                    "The metric that counts, and so gives the shape; or none")
        ->type_name("METRIC");
    const auto add_columns = [&](const char* flag, Words& names, const char* purpose) {
      scale.add_option(flag, names, purpose)
          ->delimiter(',')
          ->allow_extra_args(false)
          ->type_name("COLUMNS")
          ->excludes("--vary");
    };
    add_columns("--region", flags.columns.regions, "The columns of a CSV file that name a region");
    add_columns("--parameter", flags.columns.parameters, "Those that are parameters");
    add_columns("--value", flags.columns.values, "Those to model");
    scale.add_option("-o", invocation.output, "Write an HTML page of plots too")->type_name("PAGE");
    scale.callback([this] {
      if (invocation.files.empty() && invocation.scale.command.empty())
        throw CLI::RequiredError("FILE or --command");
      chosen = scale_command;
    });
  }

  void add_targets_command() {
    CLI::App& targets =
        *app.add_subcommand("targets", "List the targets, and what this machine can do with each");
    add_file(targets, "Print this target as a file that can be edited", "TARGET")
        ->required(false)
        ->check(target_mistake);
    add_json_flag(targets, invocation);
    targets.callback([this] { chosen = targets_command; });
  }

  void add_game_commands() {
    add_schedule(add_command("moves", "List the legal moves", moves_command),
                 "Play these moves first");
    add_command("apply", "Replay a schedule and print the program", apply_command)
        .add_option("SCHEDULE", invocation.schedule, "A text file with one move a line")
        ->type_name("")
        ->required();
    add_schedule(add_command("play", "Optimise a kernel by hand, move by move", play_command),
                 "Start with these moves played");

    CLI::App& explain =
        add_command("explain", "Write a page that shows what the moves did", explain_command);
    explain.add_option("-o", invocation.output, "Where to write it")->type_name("PAGE")->required();
    add_schedule(explain, "Explain these moves, in place of the best known");
    add_search_flags(explain, "Search for this long first, as in 90, 30s, 5m or 1h");
    explain.get_option("--schedule")->excludes("--budget");
  }

  void add_store_commands() {
    CLI::App& store = *app.add_subcommand("store", "Look after the results of tuning");
    store.require_subcommand(1);
    const auto add = [&](const std::string& name, const std::string& purpose, Command action) {
      CLI::App* command = store.add_subcommand(name, purpose);
      add_json_flag(*command, invocation);
      return command->callback([this, action] { chosen = action; });
    };
    add("list", "List what has been tuned", store_list_command);
    add_file(*add("export", "Write all results to a file", store_export_command), "Where to write");
    add_file(*add("import", "Add the results of an export", store_import_command), "What to read");
    add("clear", "Forget all results", store_clear_command);
  }

  CLI::Option* add_directory(CLI::App& command) {
    return command.add_option("-o", invocation.directory, "Where to write the library")
        ->type_name("DIR");
  }

  void add_schedule(CLI::App& command, const std::string& purpose) {
    command.add_option("--schedule", invocation.schedule, purpose)->type_name("FILE");
  }

  void add_budget(CLI::App& command, const std::string& purpose) {
    add_converted(command, "--budget", "a time such as 90, 30s, 5m or 1h",
                  invocation.options.budget, as_seconds)
        ->description(purpose)
        ->type_name("TIME");
  }

  void add_search_flags(CLI::App& command, const std::string& purpose) {
    add_budget(command, purpose);
    command
        .add_option("--search", invocation.options.search,
                    "anneal (the default), random, agent or llm")
        ->type_name("NAME")
        ->check(search_mistake);
    Options& options = invocation.options;
    command.add_option("--start", options.start, "From the expert (the default) or plain program")
        ->type_name("NAME")
        ->check(CLI::IsMember({"expert", "plain"}).description(""));
    command.add_option("--measurements", options.measurements, "End the search after this many")
        ->type_name("N")
        ->check(CLI::Range(1, 1'000'000'000).description(""));
    command
        .add_option(
            "--policy", options.policy,
            "What the agent starts from, or none; by default what dojo learn left in the cache")
        ->type_name("FILE");
    command
        .add_option("--endpoint", options.endpoint, "An OpenAI-compatible server, for agent or llm")
        ->type_name("URL");
    command.add_option("--model", options.model, "Which of the endpoint's models")
        ->type_name("NAME");
  }

  CLI::Option* add_file(CLI::App& command, const std::string& purpose,
                        const std::string& name = "FILE") {
    const auto take = [this](const std::string& file) { invocation.files = {file}; };
    return command.add_option_function<std::string>(name, take, purpose)->type_name("")->required();
  }

  CLI::App& add_command(const std::string& name, const std::string& purpose, Command action,
                        bool takes_many_files = false) {
    CLI::App& command = *app.add_subcommand(name, purpose);
    if (takes_many_files) {
      command.add_option("FILE", invocation.files, "One or more .dojo files")
          ->type_name("")
          ->required();
    } else {
      add_file(command, "A .dojo file");
    }
    add_common_flags(command, invocation);
    return *command.callback([this, action] { chosen = action; });
  }

  CLI::App app{"Dojo compiles tensor programs into fast, checked C libraries.", "dojo"};
  Invocation invocation;
  Command chosen = nullptr;
};

int report(const std::string& message, bool json, int status) {
  // An error in a file starts with its place.
  const bool has_heading = message.find(": error: ") < message.find('\n');
  std::fputs(fmt::format("{}{}\n", has_heading ? "" : "dojo: error: ", message).c_str(), stderr);
  if (json && std::ferror(stdout) == 0) print_error_json(message);
  return status;
}

int report_usage(const Parser& parser, const CLI::ParseError& error, const Words& words) {
  const bool json = std::ranges::count(words, "--json") > 0;
  const std::vector<CLI::App*> commands = parser.app.get_subcommands();
  if (commands.empty()) {
    const std::string mistake = words.empty() || words.front().starts_with('-')
                                    ? "a command must come first"
                                    : fmt::format("there is no command '{}'", words.front());
    Words names;
    for (const CLI::App* known : parser.app.get_subcommands({})) {
      names.push_back(known->get_name());
    }
    return report(fmt::format("{}; this version has {} (see dojo --help)", mistake, listed(names)),
                  json, kBadUsage);
  }
  const CLI::App& command = *commands.front();
  const Words extras = command.remaining();
  const std::string mistake = extras.empty() ? error.what()
                                             : fmt::format("dojo {} does not take '{}'",
                                                           command.get_name(), extras.front());
  return report(fmt::format("{} (see dojo {} --help)", mistake, command.get_name()), json,
                kBadUsage);
}

int run(int argc, char** argv) {
  Parser parser;
  try {
    parser.app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return parser.app.exit(request);
  } catch (const CLI::ParseError& error) {
    return report_usage(parser, error, {argv + 1, argv + argc});
  }
  const bool json = parser.invocation.json;
  try {
    Invocation& invocation = parser.invocation;
    // Only the first rank need have the files.
    if (parser.chosen == tune_command && cluster::is_launched_among_ranks()) {
      parser.chosen = tune_among_ranks_command;
    }
    const std::vector<Array> constants = parser.chosen == tune_among_ranks_command
                                             ? std::vector<Array>{}
                                             : read_constants(invocation, invocation.options);
    parser.chosen(invocation);
  } catch (const std::bad_alloc&) {
    return report("not enough memory", json, kBadInput);
  } catch (const std::exception& error) {
    return report(error.what(), json, kBadInput);
  }
  if (std::fflush(stdout) == 0) return 0;
  return report("cannot write to standard output: " + std::generic_category().message(errno), false,
                kBadInput);
}

}  // namespace
}  // namespace dojo::cli

int main(int argc, char** argv) {
  // A limit on file size then fails the write, which is reported, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  // A parent that ignores this signal passes that on, and the compiler's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  return dojo::cli::run(argc, argv);
}
