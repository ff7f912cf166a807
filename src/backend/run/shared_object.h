#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace dojo {

/// Machine code, which is unloaded with the last copy of this. Its symbols stay out of the
/// process's global scope.
class SharedObject {
 public:
  /// The system's loader knows a file by its path: loading a path again gives the first code.
  explicit SharedObject(const std::filesystem::path& file);
  /// Loads a private copy of a file's content, unless such a copy is still loaded.
  static SharedObject from_binary(std::string_view binary);
  /// The same, but each time afresh.
  static SharedObject copy_of(std::string_view binary);

  /// For code that a GPU's driver may call back at any time.
  void keep_for_good() const;

  bool exports(const std::string& name) const;
  /// Points `function` at an export, which lasts as long as this does. Fails if there is none of
  /// that name.
  template <class Function>
  void find(const std::string& name, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(name));
  }

 private:
  explicit SharedObject(std::shared_ptr<void> handle) : handle_(std::move(handle)) {}
  void* address_of(const std::string& name) const;

  std::shared_ptr<void> handle_;
};

}  // namespace dojo
