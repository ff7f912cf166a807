#pragma once

#include <CLI/CLI.hpp>

#include "apps/transport/request.h"

namespace dojo::cli {

/// Those of `dojo transport` that no other command has.
void add_transport_flags(CLI::App& command, transport::Request& request);

}  // namespace dojo::cli
