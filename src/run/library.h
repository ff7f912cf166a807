#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "interpreter/arguments.h"
#include "ir/program.h"
#include "run/shared_object.h"

namespace dojo {

/// A compiled kernel, loaded into this process for good: OpenMP's threads outlive any call.
class Library {
 public:
  /// `program` gives the signature, and `name` the prefix of the exports.
  Library(const std::filesystem::path& file, const std::string& name, Program program);
  Library(const SharedObject& object, const std::string& name, Program program);

  const Program& program() const { return program_; }
  /// Returns the kernel's code, 0 for success. A null workspace is allocated by the call.
  int call(const Arguments& arguments, void* workspace = nullptr) const;
  /// The same with arguments laid out as emit_c() describes.
  int call_packed(void* const* arguments, const std::int64_t* sizes, void* workspace) const {
    return packed_(arguments, sizes, workspace);
  }
  std::size_t workspace_bytes(const Sizes& sizes) const;
  std::size_t workspace_bytes_packed(const std::int64_t* sizes) const {
    return workspace_bytes_(sizes);
  }
  std::string error_string(int code) const { return error_string_(code); }

 private:
  Program program_;
  int (*packed_)(void* const*, const std::int64_t*, void*) = nullptr;
  std::size_t (*workspace_bytes_)(const std::int64_t*) = nullptr;
  const char* (*error_string_)(int) = nullptr;
};

/// A call with its arguments packed and its workspace paged in, so that repeating it costs only
/// the kernel's time. The library and the arrays must outlive it.
class BoundCall {
 public:
  BoundCall(const Library& library, const Arguments& arguments);
  /// Fails if the kernel returns an error.
  void operator()() const;

 private:
  const Library& library_;
  std::vector<void*> arrays_;
  std::vector<std::int64_t> sizes_;
  Array workspace_;
};

}  // namespace dojo
