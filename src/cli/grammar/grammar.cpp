#include "cli/grammar/grammar.h"

#include "cli/grammar/completion.h"
#include "cli/grammar/examples.h"
#include "cli/grammar/shared_flags.h"
#include "cli/grammar/train_flags.h"
#include "cli/grammar/transport_flags.h"
#include "cli/grammar/typed_flags.h"
#include "cli/values.h"
#include "support/version.h"

namespace dojo::cli {
namespace {

/// For a command whose kernels are its own, and not the user's.
void remove_kernel_flags(CLI::App& command) {
  remove_flags(command,
               {"FILE", "--size", "--typical", "--runner", "--kernel", "--name", "--strict"});
}

}  // namespace

Grammar::Grammar() {
  app.set_version_flag("--version", fmt::format("dojo {}", version()));
  app.require_subcommand(1);
  add_model_flags(add_command("check", "Parse and type-check a file", check_command), invocation);
  add_generate_command();
  add_train_command();
  add_transport_command();
  add_run_command();
  add_build_command();
  add_tune_command();
  add_bench_command();
  add_learn_command();
  add_show_command();
  add_grad_command();
  add_sparsify_command();
  add_quantize_command();
  add_pack_command();
  add_deploy_command();
  add_scale_command();
  add_game_commands();
  add_explain_command();
  add_store_commands();
  add_cache_commands();
  add_targets_command();
  add_completion_command();
  for (const char* name : {"generate", "train", "run", "build", "tune", "learn", "sparsify",
                           "quantize", "pack", "deploy", "scale", "play", "explain", "transport"}) {
    add_force_flag(*app.get_subcommand(name), invocation);
  }
  for (const char* name : {"build", "tune", "bench", "pack"}) {
    CLI::App& command = *app.get_subcommand(name);
    const bool takes_many = command.get_option("FILE")->get_expected_max() > 1;
    command.get_option("FILE")->description(
        takes_many ? "One or more .dojo or .onnx files, or a language model"
                   : "A .dojo or .onnx file, or a language model");
    add_language_flags(command, invocation);
  }
  app.get_subcommand("train")->get_option("--force")->description(
      "Start afresh in place of another run, and replace files that Dojo did not write");
  app.get_subcommand("transport")
      ->get_option("--force")
      ->description(
          "Start afresh in place of a checkpoint, and replace files that Dojo did not write");
  add_examples(app);
}

CLI::App& Grammar::add_command(const std::string& name, const std::string& purpose,
                               const Command& action, bool takes_many_files) {
  CLI::App& command = *app.add_subcommand(name, purpose);
  if (takes_many_files) {
    command.add_option("FILE", invocation.files, "One or more .dojo files")
        ->type_name("")
        ->required();
  } else {
    add_file(command, invocation, "A .dojo file");
  }
  add_common_flags(command, invocation);
  return *command.callback([this, action] { chosen = action; });
}

void Grammar::add_generate_command() {
  const BoundFlags flags(generate_command);
  CLI::App& generate =
      add_command("generate", "Generate text with a language model", flags.command);
  remove_kernel_flags(generate);
  add_file(generate, invocation, "A Hugging Face folder, a name on the hub, or a GGUF file",
           "MODEL");
  generate.get_option("--seed")->description("Picks the samples, at a temperature above 0");
  generate
      .add_option("--prompt", flags->prompt, "Answer this; with no prompt, chat in the terminal")
      ->type_name("TEXT");
  generate.add_option("--prompts", flags->prompts, R"(Answer JSON Lines of {"prompt": ...})")
      ->type_name("FILE")
      ->excludes("--prompt");
  generate.add_option("-o", flags->output, "Where to write those lines, with their texts")
      ->type_name("FILE")
      ->needs("--prompts");
  generate.get_option("--prompts")->needs("-o");
  generate.add_option("--system", flags->system, "A system message")->type_name("TEXT");
  generate.add_flag("--raw", flags->is_raw, "Continue the prompt, with no chat template")
      ->excludes("--system");
  add_sampling_flags(generate, *flags.flags);
  add_language_flags(generate, invocation);
  generate.callback([this, flags] {
    if (invocation.json && !flags->prompt && flags->prompts.empty())
      throw CLI::RequiresError("--json", "--prompt or --prompts");
    chosen = flags.command;
  });
}

void Grammar::add_train_command() {
  const BoundFlags flags(train_command);
  CLI::App& train = add_command("train", "Train or fine-tune a language model", flags.command);
  remove_kernel_flags(train);
  add_file(train, invocation,
           "A language model, or a lone config.json to start from random weights", "MODEL");
  train.get_option("--seed")->description("Picks the random weights and the order of the data");
  add_train_flags(train, *flags.flags);
  add_precision_flag(train, invocation.options);
}

void Grammar::add_transport_command() {
  const BoundFlags flags(transport_command);
  CLI::App& transport =
      add_command("transport", "Compute the current through a nanoscale device", flags.command);
  remove_kernel_flags(transport);
  add_file(transport, invocation, "A TOML file of matrices, bias, temperature and energies",
           "DEVICE")
      ->required(false);
  add_transport_flags(transport, *flags.flags);
  transport.callback([this, flags] {
    if (invocation.files.empty() && flags->hamiltonian.empty())
      throw CLI::RequiredError("DEVICE or --hamiltonian");
    chosen = flags.command;
  });
}

void Grammar::add_run_command() {
  const BoundFlags flags(run_command);
  CLI::App& run = add_command("run", "Run a kernel or model on .npy files", flags.command);
  add_pairs(run, "--input", "NAME=VALUE", flags->inputs, as_text)
      ->description("A .npy file for an array, or a number for a scalar or size");
  add_pairs(run, "--output", "NAME=FILE", flags->outputs, as_text)
      ->description("Where to save a result or an inout array");
  add_model_flags(run, invocation);
}

void Grammar::add_build_command() {
  const BoundFlags flags(build_command);
  CLI::App& build = add_command("build", "Write a checked C library", flags.command);
  add_directory(build, flags->directory)->required();
  add_schedule(build, flags->schedule, "Play these moves, in place of the best known");
  build.add_flag("--fortran", flags->writes_fortran, "Write a Fortran module too");
  add_model_flags(build, invocation);
}

void Grammar::add_tune_command() {
  const BoundFlags flags(tune_command);
  CLI::App& tune =
      add_command("tune", "Search for a faster schedule, remember it and build", flags.command);
  add_directory(tune, flags->directory);
  add_search_flags(tune, invocation, "How long to search, as in 90, 30s, 5m or 1h; by default 30s");
  add_model_flags(tune, invocation);
}

void Grammar::add_bench_command() {
  const BoundFlags flags(bench_command);
  CLI::App& bench =
      add_command("bench", "Time kernels against their plain loops and the machine's limit",
                  flags.command, /*takes_many_files=*/true);
  bench.add_flag("--no-plain", flags->skip_plain_loops, "Do not time the plain loops");
  bench.add_flag("--layers", flags->by_layer, "Time a language model's layers, and not its tokens");
  add_schedule(bench, flags->schedule, "Play these moves, in place of the best known");
  add_model_flags(bench, invocation);
}

void Grammar::add_learn_command() {
  const BoundFlags flags(learn_command);
  CLI::App& learn = add_command("learn", "Train the agent on kernels and on the tuning store",
                                flags.command, /*takes_many_files=*/true);
  learn.get_option("FILE")->required(false)->description("Any .dojo files to search first");
  learn.add_option("-o", flags->output, "Where to save the policy; by default in the cache")
      ->type_name("FILE");
  add_search_flags(learn, invocation,
                   "How long to search each file, as in 90, 30s or 5m; by default 30s");
  remove_flags(learn, {"--search", "--name"});
  learn.get_option("--policy")->description("What those searches start from, or none");
  learn.get_option("--endpoint")->description("An OpenAI-compatible server to embed programs");
  for (const char* flag : {"--budget", "--start", "--measurements", "--policy"}) {
    learn.get_option(flag)->needs("FILE");
  }
}

void Grammar::add_show_command() {
  CLI::App& show = add_command("show", "Print a model as text, with its graph moves", show_command);
  show.get_option("FILE")->description("A .dojo or .onnx file");
  add_shape_flag(show, invocation.options);
}

void Grammar::add_grad_command() {
  const BoundFlags flags(grad_command);
  CLI::App& grad = add_command("grad", "Print the gradient of a kernel or a model", flags.command);
  grad.get_option("FILE")->description("A .dojo or .onnx file");
  add_shape_flag(grad, invocation.options);
  grad.add_option("--wrt", flags->wrt, "The parameters to differentiate; by default every float")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("x,w");
  grad.add_flag("--value", flags->returns_value, "Return the results too");
  add_bytes(grad, "--memory", flags->memory)->description("The most workspace, as in 200MB");
}

void Grammar::add_sparsify_command() {
  const BoundFlags flags(sparsify_command);
  CLI::App& sparsify = add_command("sparsify", "Prune a model's weights to blocks", flags.command);
  PruningRequest& request = flags->pruning;
  sparsify.get_option("FILE")->description("An .onnx file");
  remove_flags(sparsify, {"--kernel", "--name", "--strict"});
  sparsify.add_option("-o", flags->output, "Where to write the pruned model")
      ->type_name("FILE")
      ->required();
  add_converted(sparsify, "--sparsity", "a share from 0 to under 1, such as 0.8", request.sparsity,
                as_sparsity)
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
  add_pairs(sparsify, "--input", "NAME=FILE", flags->inputs, as_text)
      ->description("A sample input, on which both models are compared");
  add_shape_flag(sparsify, invocation.options);
}

void Grammar::add_quantize_command() {
  const BoundFlags flags(quantize_command);
  CLI::App& quantize = add_command("quantize", "Round a model to 8 or 4 bits", flags.command);
  quantise::Request& request = flags->request;
  quantize.get_option("FILE")->description("An .onnx file, or a language model");
  add_group_flag(quantize, invocation);
  remove_flags(quantize, {"--kernel", "--name", "--strict"});
  quantize.add_option("-o", flags->output, "Where to write the quantised model")->type_name("FILE");
  const auto one_of = [](Type byte, Type nibble) {
    return [=](const std::string& text) -> std::optional<Type> {
      if (text != "int8" && text != "int4") return std::nullopt;
      return text == "int8" ? byte : nibble;
    };
  };
  add_converted(quantize, "--weights", "int8 or int4", request.weights, one_of(Type::I8, Type::I4))
      ->description("What to round the matrices to")
      ->type_name("int8|int4")
      ->required();
  add_converted(quantize, "--activations", "int8 or int4", request.activations,
                one_of(Type::U8, Type::U4))
      ->description("Round the products' inputs too; this takes --calibration")
      ->type_name("int8|int4");
  quantize
      .add_option("--calibration", request.calibration,
                  "Sample inputs, as .npy or .npz; or text, for a language model")
      ->type_name("FILE");
  quantize.add_option("--keep", request.kept, "Leave alone the layers or weights that match")
      ->allow_extra_args(false)
      ->type_name("GLOB");
  add_shape_flag(quantize, invocation.options);
  add_width_flags(quantize, *flags.flags);
  quantize.callback([this, flags] {
    if (flags->output.empty() && !flags->is_dry_run) throw CLI::RequiredError("-o");
    chosen = flags.command;
  });
}

void Grammar::add_pack_command() {
  const BoundFlags flags(pack_command);
  CLI::App& pack = add_command("pack", "Write a bundle that is specialised where it lands",
                               flags.command, /*takes_many_files=*/true);
  add_model_flags(pack, invocation);
  remove_flags(pack, {"--precision"});
  pack.add_option("-o", flags->directory, "Where to write it, as an OCI image layout")
      ->type_name("BUNDLE")
      ->required();
  pack.add_option("--kind", flags->kind,
                  "ir (the default), for dojo deploy; or source, for a C compiler alone")
      ->type_name("KIND")
      ->check(CLI::IsMember(bundle_kinds()).description(""));
  remove_flags(pack, {"--target", "--runner"});
  add_target_flag(pack, invocation,
                  "Whose schedules or C it holds; by default x86-64,avx2,avx512,neon,rvv",
                  targets_mistake);
  pack.get_option("--threads")->description("The most threads for a call; by default 8");
  add_pairs(pack, "--input", "NAME=VALUE", flags->inputs, as_text)
      ->description("An input of the test vector; by default they are made up");
}

void Grammar::add_deploy_command() {
  const BoundFlags flags(deploy_command);
  CLI::App& deploy =
      add_command("deploy", "Build a bundle's libraries for this machine", flags.command);
  remove_flags(deploy, {"FILE", "--kernel", "--name", "--strict"});
  add_file(deploy, invocation, "What dojo pack wrote, or a tar of it; it may end in :TAG",
           "BUNDLE");
  add_directory(deploy, flags->directory)
      ->description("Where to write the libraries, in place of an earlier deployment");
  add_budget(deploy, invocation, "Search for this long first, as in 90, 30s, 5m or 1h");
  deploy.get_option("--measurements")->needs("--budget");
  deploy.add_flag("--dry-run", flags->is_dry_run, "Only say what would be chosen")
      ->excludes("--budget");
  deploy
      .add_option("--cpuinfo", flags->cpuinfo, "Choose for the machine whose /proc/cpuinfo this is")
      ->type_name("FILE")
      ->needs("--dry-run")
      ->excludes("--target");
  deploy.callback([this, flags] {
    if (flags->directory.empty() && !flags->is_dry_run) throw CLI::RequiredError("-o");
    chosen = flags.command;
  });
}

void Grammar::add_scale_command() {
  const BoundFlags flags(scale_command);
  CLI::App& scale =
      add_command("scale", "Predict the time at sizes too large to try", flags.command);
  add_model_flags(scale, invocation);
  remove_flags(scale, {"--name", "--embed-weights"});
  scale.get_option("FILE")->required(false)->description(
      "A .dojo or .onnx file, or measurements: CSV, or Extra-P's text or JSON");
  scale.add_option("--command", flags->command, "Or any program, as in './app {N}'")
      ->type_name("CMD")
      ->excludes("FILE");
  add_each_converted(scale, "--vary",
                     "a rising range above 0 such as N=64..1024, or a list such as N=10,20,50",
                     flags->variations, scaling::parse_variation)
      ->description("Measure at these values")
      ->type_name("N=64..1024");
  add_each_converted(scale, "--predict", "a point such as p=1024,n=9000", flags->predictions,
                     as_point)
      ->description("Predict at this point")
      ->type_name("N=8192");
  add_number(scale, "--repeats", flags->repeats, 1)
      ->description("How often to time each point")
      ->needs("--vary");
  scale
      .add_option("--prior", flags->prior,
                  "The metric that counts, and so gives the shape; or none")
      ->type_name("METRIC");
  const auto add_columns = [&](const char* flag, Words& names, const char* purpose) {
    scale.add_option(flag, names, purpose)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("COLUMNS")
        ->excludes("--vary");
  };
  add_columns("--region", flags->columns.regions, "The columns of a CSV file that name a region");
  add_columns("--parameter", flags->columns.parameters, "Those that are parameters");
  add_columns("--value", flags->columns.values, "Those to model");
  scale.add_flag("--law", flags->fits_law, "Fit loss against parameters, for each precision")
      ->excludes("--command", "--vary", "--prior");
  scale.add_option("-o", flags->output, "Write an HTML page of plots too")->type_name("PAGE");
  scale.callback([this, flags] {
    if (invocation.files.empty() && flags->command.empty())
      throw CLI::RequiredError("FILE or --command");
    chosen = flags.command;
  });
}

void Grammar::add_targets_command() {
  CLI::App& targets =
      *app.add_subcommand("targets", "List the targets, and what this machine can do with each");
  const BoundFlags flags(targets_command);
  CLI::Option* const target =
      add_file(targets, invocation, "Print this target as a file that can be edited", "TARGET");
  target->required(false)->check(target_mistake);
  targets
      .add_flag("--measure", flags->measures,
                "Time this machine's instructions and caches, for later builds to go by")
      ->excludes(target);
  add_json_flag(targets, invocation);
  targets.callback([this, flags] { chosen = flags.command; });
}

void Grammar::add_game_commands() {
  const BoundFlags moves(moves_command);
  add_schedule(add_command("moves", "List the legal moves", moves.command), moves->schedule,
               "Play these moves first");
  const BoundFlags apply(apply_command);
  add_command("apply", "Replay a schedule and print the program", apply.command)
      .add_option("SCHEDULE", apply->schedule, "A text file with one move a line")
      ->type_name("")
      ->required();
  const BoundFlags play(play_command);
  add_schedule(add_command("play", "Optimise a kernel by hand, move by move", play.command),
               play->schedule, "Start with these moves played");
}

void Grammar::add_explain_command() {
  const BoundFlags flags(explain_command);
  CLI::App& explain =
      add_command("explain", "Write a page that shows what the moves did", flags.command);
  explain.add_option("-o", flags->output, "Where to write it")->type_name("PAGE")->required();
  add_schedule(explain, flags->schedule, "Explain these moves, in place of the best known");
  add_search_flags(explain, invocation, "Search for this long first, as in 90, 30s, 5m or 1h");
  explain.get_option("--schedule")->excludes("--budget");
}

CLI::App& Grammar::add_subcommand(CLI::App& group, const std::string& name,
                                  const std::string& purpose, const Command& action) {
  CLI::App& command = *group.add_subcommand(name, purpose);
  group.require_subcommand(1);
  add_json_flag(command, invocation);
  return *command.callback([this, action] { chosen = action; });
}

void Grammar::add_store_commands() {
  CLI::App& store = *app.add_subcommand("store", "Look after the results of tuning");
  add_subcommand(store, "list", "List what has been tuned", store_list_command);
  CLI::App& exporter =
      add_subcommand(store, "export", "Write all results to a file", store_export_command);
  add_file(exporter, invocation, "Where to write");
  add_force_flag(exporter, invocation);
  add_file(add_subcommand(store, "import", "Add the results of an export", store_import_command),
           invocation, "What to read");
  add_subcommand(store, "clear", "Forget all results", store_clear_command);
}

void Grammar::add_cache_commands() {
  CLI::App& cache =
      *app.add_subcommand("cache", "Look after the libraries that are kept for reuse");
  add_subcommand(cache, "size", "Say how much the cache holds", cache_size_command);
  const BoundFlags flags(cache_prune_command);
  CLI::App& prune =
      add_subcommand(cache, "prune", "Remove the least recently used entries", flags.command);
  add_bytes(prune, "--limit", flags->bytes)
      ->description("The most to keep, as in 500MB; by default the cache's limit");
  add_subcommand(cache, "clear", "Remove all entries, but no result of tuning",
                 cache_clear_command);
}

void Grammar::add_completion_command() {
  CLI::App& completion =
      *app.add_subcommand("completion", "Print the script that completes commands in a shell");
  add_file(completion, invocation, "bash, zsh or fish", "SHELL")
      ->check(CLI::IsMember(shell_names()).description(""));
  add_json_flag(completion, invocation);
  completion.callback([this] { chosen = completion_command; });
}

}  // namespace dojo::cli
