#include "backend/run/shared_object.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>

#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"

namespace dojo {

namespace {

void keep_loaded(const char* file) { ::dlopen(file, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE); }

std::atomic<int (*)(int)> pause_openmp = nullptr;

/// OpenMP's threads outlive the library that started them. So its runtime stays, and so must that
/// library's care to end them before a fork, which GNU's would not survive.
void keep_openmp_of(void* handle) {
  constexpr int kSoftPause = 1;
  void* const pause = ::dlsym(handle, "omp_pause_resource_all");
  Dl_info runtime{};
  if (pause == nullptr || ::dladdr(pause, &runtime) == 0) return;
  keep_loaded(runtime.dli_fname);
  const bool is_gnu = ::dlsym(handle, "__kmpc_fork_call") == nullptr;
  if (is_gnu && pause_openmp.exchange(reinterpret_cast<int (*)(int)>(pause)) == nullptr) {
    ::pthread_atfork([] { pause_openmp.load()(kSoftPause); }, nullptr, nullptr);
  }
}

}  // namespace

SharedObject::SharedObject(const std::filesystem::path& file) {
  if (void* const handle =
          ::dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL)) {
    handle_.reset(handle, [](void* loaded) { ::dlclose(loaded); });
    keep_openmp_of(handle);
    return;
  }
  const std::string cause = ::dlerror();
  const bool is_noexec = cause.find("failed to map segment") != std::string::npos;
  fail("cannot load the compiled library: {}{}", cause,
       is_noexec ? "; set TMPDIR to a directory from which programs may run" : "");
}

SharedObject SharedObject::from_binary(std::string_view binary) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<void>> loaded;
  const std::string hash = content_hash(binary);
  const std::scoped_lock lock(mutex);
  std::erase_if(loaded, [](const auto& entry) { return entry.second.expired(); });
  if (const std::shared_ptr<void> handle = loaded[hash].lock()) return SharedObject(handle);
  SharedObject object = copy_of(binary);
  loaded[hash] = object.handle_;
  return object;
}

SharedObject SharedObject::copy_of(std::string_view binary) {
  const TemporaryDirectory directory;
  const std::filesystem::path file = directory.path() / (content_hash(binary) + ".so");
  write_file(file, binary);
  return SharedObject(file);
}

void SharedObject::keep_for_good() const {
  link_map* file = nullptr;
  if (::dlinfo(handle_.get(), RTLD_DI_LINKMAP, static_cast<void*>(&file)) == 0)
    keep_loaded(file->l_name);
}

bool SharedObject::exports(const std::string& name) const {
  return ::dlsym(handle_.get(), name.c_str()) != nullptr;
}

void* SharedObject::address_of(const std::string& name) const {
  void* address = ::dlsym(handle_.get(), name.c_str());
  if (address == nullptr) fail("the compiled library does not export {}", name);
  return address;
}

}  // namespace dojo
