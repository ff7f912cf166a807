// The text that `dojo store export` writes: JSON, described in docs/store.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tune/store/records.h"

namespace dojo::store {

std::string to_export_text(const std::vector<Results>& all);

/// Checks the form of every field, and fails with the place of the first that is wrong. It reads
/// no kernel and plays no move.
std::vector<Results> from_export_text(std::string_view text);

}  // namespace dojo::store
