#include "backend/run/shared_object.h"

#include <dlfcn.h>

#include <map>
#include <mutex>

#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"

namespace dojo {

SharedObject::SharedObject(const std::filesystem::path& file)
    : handle_(::dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ != nullptr) return;
  const std::string cause = ::dlerror();
  const bool is_noexec = cause.find("failed to map segment") != std::string::npos;
  fail("cannot load the compiled library: {}{}", cause,
       is_noexec ? "; set TMPDIR to a directory from which programs may run" : "");
}

SharedObject SharedObject::from_binary(std::string_view binary) {
  static std::mutex mutex;
  static std::map<std::string, SharedObject> loaded;
  const std::string hash = content_hash(binary);
  const std::scoped_lock lock(mutex);
  if (const auto found = loaded.find(hash); found != loaded.end()) return found->second;
  return loaded.emplace(hash, copy_of(binary)).first->second;
}

SharedObject SharedObject::copy_of(std::string_view binary) {
  const TemporaryDirectory directory;
  const std::filesystem::path file = directory.path() / (content_hash(binary) + ".so");
  write_file(file, binary);
  return SharedObject(file);
}

bool SharedObject::exports(const std::string& name) const {
  return ::dlsym(handle_, name.c_str()) != nullptr;
}

void* SharedObject::address_of(const std::string& name) const {
  void* address = ::dlsym(handle_, name.c_str());
  if (address == nullptr) fail("the compiled library does not export {}", name);
  return address;
}

}  // namespace dojo
