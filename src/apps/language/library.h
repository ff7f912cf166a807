// What makes a language model's standalone library whole: its tokenizer, its template and a chat.
#pragma once

#include "apps/language/network.h"

namespace dojo::language {

/// Gives the blueprint's options a name, unless they have one, and the C of those parts. Returns a
/// warning for each part that cannot be written in C.
std::vector<std::string> make_standalone(Blueprint& blueprint,
                                         const checkpoint::Checkpoint& checkpoint);

}  // namespace dojo::language
