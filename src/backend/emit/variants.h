// One C file with code for several x86 processors, which picks among them as it is loaded.
#pragma once

#include <string>
#include <vector>

#include "backend/emit/unit.h"

namespace dojo::emit {

/// A target's part of such a file.
struct Section {
  const Target* target = nullptr;
  /// What its functions start with.
  std::string name;
  /// It numbers its errors in its own way.
  std::vector<ErrorCodes::Code> codes;
  std::string text;
};

/// What the header calls the whole, given the widest target first.
Target combined_target(const std::vector<Target>& targets);

/// Puts the unit's helpers and the functions under the target's instructions, in names of their
/// own.
Section make_section(const Unit& unit, const std::string& functions);

/// A function that each section has, as its name followed by `suffix`.
struct Forwarded {
  std::string suffix;
  std::string parameters;
  std::string arguments;
  /// Or else a number of bytes.
  bool returns_code = true;
};

/// The sections, the choice among them, NAME_target(), and for each of `forwarded` a static
/// function NAME + `infix` + suffix that calls the chosen section's.
std::string print_dispatch(const std::vector<Section>& sections, const std::string& infix,
                           const std::vector<Forwarded>& forwarded, Unit& front);

/// For the header.
std::string declare_target_function(const std::string& name);

}  // namespace dojo::emit
