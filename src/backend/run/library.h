#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "backend/run/remote.h"
#include "backend/run/shared_object.h"
#include "backend/run/timing.h"
#include "core/interpreter/arguments.h"
#include "core/ir/program.h"

namespace dojo {

/// Machine code, in this process or in a harness.
struct Loaded {
  Loaded(const SharedObject& object) : object(object) {}  // NOLINT(*-explicit-*)
  Loaded(const std::shared_ptr<Remote>& remote, std::string binary)
      : remote(remote), number(remote->add(std::move(binary))) {}

  std::optional<SharedObject> object;
  std::shared_ptr<Remote> remote;
  std::size_t number = 0;
};

/// Fails if the executor cannot run anything.
Loaded load_at(const Executor& executor, std::string_view binary);

/// Loads binaries afresh, all in one place.
class Loader {
 public:
  explicit Loader(const Executor& executor)
      : remote_(executor.is_this_process() ? nullptr : std::make_shared<Remote>(executor)) {}

  Loaded load(const std::string& binary) const {
    return remote_ ? Loaded(remote_, binary) : SharedObject::copy_of(binary);
  }

 private:
  std::shared_ptr<Remote> remote_;
};

/// A compiled kernel, which keeps its code loaded.
class Library {
 public:
  /// `program` gives the signature, and `name` the prefix of the exports.
  Library(const std::filesystem::path& file, const std::string& name, Program program);
  Library(const Loaded& code, const std::string& name, Program program);

  const Program& program() const { return program_; }
  /// Returns the kernel's code, 0 for success. A null workspace is allocated by the call.
  int call(const Arguments& arguments, void* workspace = nullptr) const;
  /// The same with arguments laid out as emit_c() describes.
  int call_packed(void* const* arguments, const std::int64_t* sizes, void* workspace) const {
    return hidden_ || remote_ || device_hold_ ? call_indirectly(arguments, sizes, workspace)
                                              : packed_(arguments, sizes, workspace);
  }
  std::size_t workspace_bytes(const Sizes& sizes) const;
  /// A harness brings its own, so for a library in one this is 0.
  std::size_t workspace_bytes_packed(const std::int64_t* sizes) const {
    return remote_ ? 0 : workspace_bytes_(sizes);
  }
  std::string error_string(int code) const {
    return remote_ ? remote_->error_string(function_, code) : error_string_(code);
  }

  bool is_remote() const { return remote_ != nullptr; }
  bool is_emulated() const { return remote_ && remote_->executor().is_emulated; }
  /// Of a remote library: seconds for `calls`, without the moving of arrays. Fails if a call does.
  double time_remotely(void* const* arguments, const std::int64_t* sizes, std::int64_t calls) const;

  /// Passes an array after the program's own arguments, as a model takes its weights.
  void hold(const Array& array);
  /// Passes there what `preparer` makes of the constant parameters. call() and BoundCall run it
  /// afresh; before call_packed(), prepare() must. Such a library serves one thread.
  void prepare_with(const Library& preparer);
  void prepare(void* const* arguments) const;
  /// Sends what was prepared out of the caches. False if there is none, or no way to do so.
  bool evict_prepared() const;

 private:
  struct Hidden {
    std::size_t arguments = 0;
    std::shared_ptr<const Library> preparer;
    std::vector<Array> arrays;
  };

  int call_indirectly(void* const* arguments, const std::int64_t* sizes, void* workspace) const;
  Remote::Outcome call_remotely(void* const* arguments, const std::int64_t* sizes,
                                std::int64_t calls) const;

  std::shared_ptr<Hidden> hidden_;
  Program program_;
  std::optional<SharedObject> object_;
  std::shared_ptr<Remote> remote_;
  Remote::Function function_;
  /// Of a GPU's code in this process. What it keeps on the device goes with the last of these.
  std::shared_ptr<void> device_hold_;
  int (*packed_)(void* const*, const std::int64_t*, void*) = nullptr;
  std::size_t (*workspace_bytes_)(const std::int64_t*) = nullptr;
  const char* (*error_string_)(int) = nullptr;
};

/// The results of a program that has no sizes, given its inputs. What it leaves unwritten is 0.
std::vector<Array> run_preparer(const Library& preparer, std::vector<void*> inputs);

/// A call with its arguments packed and its workspace paged in, so that repeating it costs only
/// the kernel's time. The library and the arrays must outlive it.
class BoundCall {
 public:
  BoundCall(const Library& library, const Arguments& arguments);
  /// Fails if the kernel returns an error.
  void operator()() const;
  /// `prepare` comes before each call that is made in this process, and is not timed.
  TimedTask as_task(std::function<void()> prepare = {}) const;

 private:
  const Library& library_;
  std::vector<void*> arrays_;
  std::vector<std::int64_t> sizes_;
  Array workspace_;
};

}  // namespace dojo
