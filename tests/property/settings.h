#pragma once

#include <cstdint>
#include <string>

#include "support/process.h"

namespace dojo::property {

/// The seeds of a run: DOJO_PROPERTY_SEED is the first, and DOJO_PROPERTY_CASES their number.
struct Seeds {
  explicit Seeds(std::uint64_t usual_cases)
      : first(setting("DOJO_PROPERTY_SEED", 1)),
        end(first + setting("DOJO_PROPERTY_CASES", usual_cases)) {}

  std::uint64_t first;
  std::uint64_t end;

 private:
  static std::uint64_t setting(const char* name, std::uint64_t otherwise) {
    const auto text = environment_variable(name);
    return text ? std::stoull(*text) : otherwise;
  }
};

}  // namespace dojo::property
