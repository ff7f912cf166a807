// What a rank was told to tune. Ranks tune one thing together, so all must have been told the same.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "dojo/options.h"

namespace dojo::cluster {

/// The file, and each flag that says what is built or where it goes. A flag not given is absent.
using Order = std::map<std::string, std::string>;

/// The file need not be on this rank's host.
Order order_of(const std::string& file, const std::string& directory, const Options& options,
               const std::map<std::string, std::string>& constant_files);

/// What a rank asks for that rank 0 does not, as in `--size N=8`.
std::optional<std::string> departure_from(const Order& leaders, const Order& own);

}  // namespace dojo::cluster
