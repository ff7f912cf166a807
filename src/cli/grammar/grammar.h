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
  Command chosen = nullptr;

 private:
  CLI::App& add_command(const std::string& name, const std::string& purpose, Command action,
                        bool takes_many_files = false);
  CLI::App& add_subcommand(CLI::App& group, const std::string& name, const std::string& purpose,
                           Command action);
  void add_library_commands();
  void add_learn_command();
  void add_show_command();
  void add_grad_command();
  void add_sparsify_command();
  void add_pack_command();
  void add_deploy_command();
  void add_scale_command();
  void add_targets_command();
  void add_game_commands();
  void add_store_commands();
  void add_cache_commands();
  void add_completion_command();
};

}  // namespace dojo::cli
