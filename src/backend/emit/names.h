#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace dojo::emit {

/// Fails, with the reason, unless a C library can export `name`.
void check_library_name(const std::string& name);
/// The same for a model's library, whose exports have suffixes.
void check_model_name(const std::string& name);
/// An identifier, changed if a model's library could not take it.
std::string model_name_like(const std::string& identifier);
/// Whether a system header defines what would be the constant of an error code, as it does R_OK.
bool is_system_macro(std::string_view constant);
[[noreturn]] void refuse_library_name(const std::string& name, std::string_view reason);

/// Gives out distinct C identifiers that resemble the names asked for and mean nothing else, in C
/// or in C++, whichever standard headers come first.
class Identifiers {
 public:
  /// Whether the identifier was still free.
  bool reserve(const std::string& identifier) { return taken_.insert(identifier).second; }
  /// The languages of GPUs predefine too many names to list.
  void end_all_with_underscores() { marks_all_ = true; }
  /// A new identifier at each call.
  std::string fresh(std::string_view name);
  /// The identifier of one of the program's names.
  const std::string& of(const std::string& name) { return remembered(name, of_program_); }
  /// The identifier of a name that the emitter made up.
  const std::string& own(const std::string& name) { return remembered(name, of_emitter_); }

 private:
  const std::string& remembered(const std::string& name, std::map<std::string, std::string>& known);

  bool marks_all_ = false;
  std::set<std::string> taken_;
  std::map<std::string, std::string> of_program_;
  std::map<std::string, std::string> of_emitter_;
};

}  // namespace dojo::emit
