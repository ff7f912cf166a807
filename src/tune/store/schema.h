// The tables, and how those of an earlier release become them.
#pragma once

#include <cstdint>

#include "tune/store/sqlite.h"

namespace dojo::store {

std::int64_t current_version();

/// 0 for an empty file. Throws Damage if it is not a store, and an Error if it is of a later
/// version.
std::int64_t version_of(Connection& connection);

/// Whether SQLite finds no fault in the file, and it has every table and column of its version.
bool is_sound(Connection& connection);

/// Brings the tables to the current version, all at once or not at all.
void migrate(Connection& connection);

}  // namespace dojo::store
