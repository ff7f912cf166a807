// The flags that several commands take. Each is defined once, and so means the same in all.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/grammar/parse.h"

namespace dojo::cli {

CLI::Option* add_file(CLI::App& command, Invocation& invocation, const std::string& purpose,
                      const std::string& name = "FILE");
void add_json_flag(CLI::App& command, Invocation& invocation);
void add_force_flag(CLI::App& command, Invocation& invocation);
CLI::Option* add_bytes(CLI::App& command, const std::string& flag,
                       std::optional<std::int64_t>& bytes);
void add_target_flag(CLI::App& command, Invocation& invocation, const std::string& purpose,
                     std::string (*mistake_in)(const std::string&));
void add_common_flags(CLI::App& command, Invocation& invocation);
void add_shape_flag(CLI::App& command, Options& options);
void add_precision_flag(CLI::App& command, Options& options);
void add_model_flags(CLI::App& command, Invocation& invocation);
void add_language_flags(CLI::App& command, Invocation& invocation);
void add_sampling_flags(CLI::App& command, GenerateFlags& flags);
void add_width_flags(CLI::App& command, QuantizeFlags& flags);
void add_group_flag(CLI::App& command, Invocation& invocation);
CLI::Option* add_directory(CLI::App& command, std::string& directory);
void add_schedule(CLI::App& command, std::string& schedule, const std::string& purpose);
void add_budget(CLI::App& command, Invocation& invocation, const std::string& purpose);
void add_search_flags(CLI::App& command, Invocation& invocation, const std::string& purpose);

void remove_flags(CLI::App& command, const Words& flags);

}  // namespace dojo::cli
