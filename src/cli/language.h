// Language models, for the commands that take one in place of a file.
#pragma once

#include "apps/language/network.h"
#include "cli/commands.h"
#include "driver/bundle/pack.h"

namespace dojo::cli {

/// Whether the command's file is one. If not, it fails on any flag that only those take.
bool names_language_model(const Invocation& invocation);

language::Settings settings_of(const Invocation& invocation);
/// Tells of any download on standard error.
checkpoint::Checkpoint open_checkpoint(const Invocation& invocation);
/// A build of it that the cache cannot answer says so on standard error.
language::Blueprint blueprint_for(const checkpoint::Checkpoint& checkpoint,
                                  const Invocation& invocation);
language::Network compile_and_tell(const language::Blueprint& blueprint);

/// What a command builds. If it is to be written out, a language model's library has its tokenizer
/// and chat too.
Buildable read_buildable(const Invocation& invocation, bool is_written);

bundle::CheckpointToPack checkpoint_to_pack(const Invocation& invocation);
/// Of a checkpoint that came in a bundle.
Buildable read_carried_checkpoint(const std::filesystem::path& path, const std::string& settings,
                                  const std::string& name);

void bench_language_model(const Invocation& invocation);
void quantize_checkpoint(const Invocation& invocation, const QuantizeFlags& flags);

}  // namespace dojo::cli
