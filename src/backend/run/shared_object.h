#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace dojo {

/// Machine code, loaded for good. Its symbols stay out of the process's global scope.
class SharedObject {
 public:
  /// The system's loader knows a file by its path: loading a path again gives the first code.
  explicit SharedObject(const std::filesystem::path& file);
  /// Loads a private copy of a file's content, once however often it is asked for.
  static SharedObject from_binary(std::string_view binary);
  /// The same, but each time afresh. It takes no lock, so a forked child may call it.
  static SharedObject copy_of(std::string_view binary);

  bool exports(const std::string& name) const;
  /// Points `function` at an export. Fails if there is none of that name.
  template <class Function>
  void find(const std::string& name, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const std::string& name) const;

  void* handle_;
};

}  // namespace dojo
