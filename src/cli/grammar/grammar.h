#pragma once

#include <CLI/CLI.hpp>

#include "cli/grammar/parse.h"

namespace dojo::cli {

/// The commands and their flags, and what parsing leaves.
class Grammar {
 public:
  Grammar();

  CLI::App app{"Dojo compiles tensor programs into fast, checked C libraries.", "dojo"};
  Invocation invocation;
  Command chosen;

 private:
  /// A command's flags, which live as long as the command that they are bound to.
  template <class Flags>
  struct BoundFlags {
    explicit BoundFlags(void (*action)(const Invocation&, const Flags&))
        : command([action, own = flags](const Invocation& shared) { action(shared, *own); }) {}

    Flags* operator->() const { return flags.get(); }

    std::shared_ptr<Flags> flags = std::make_shared<Flags>();
    Command command;
  };

  CLI::App& add_command(const std::string& name, const std::string& purpose, const Command& action,
                        bool takes_many_files = false);
  CLI::App& add_subcommand(CLI::App& group, const std::string& name, const std::string& purpose,
                           const Command& action);
  void add_generate_command();
  void add_train_command();
  void add_transport_command();
  void add_run_command();
  void add_build_command();
  void add_tune_command();
  void add_bench_command();
  void add_learn_command();
  void add_show_command();
  void add_grad_command();
  void add_sparsify_command();
  void add_quantize_command();
  void add_pack_command();
  void add_deploy_command();
  void add_scale_command();
  void add_targets_command();
  void add_game_commands();
  void add_explain_command();
  void add_store_commands();
  void add_cache_commands();
  void add_completion_command();
};

}  // namespace dojo::cli
