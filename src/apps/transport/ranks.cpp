#include "apps/transport/ranks.h"

#include <dlfcn.h>

#include <cstring>

#include "support/error.h"
#include "support/files.h"
#include "support/launcher.h"

namespace dojo::transport {
namespace {

constexpr std::string_view kMpiSource =
#include "transport_mpi.c.inc"
    ;

template <class Function>
void find_function(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(::dlsym(library, name));
  if (function == nullptr) fail("what mpicc compiled lacks {}", name);
}

Ranks::Mpi load_mpi() {
  const TemporaryDirectory directory;
  const std::filesystem::path path = directory.path() / "mpi.so";
  compile_with_mpi(kMpiSource, path, {"-shared", "-fPIC"});
  // MPI's own plug-ins need its symbols.
  void* const library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) fail("cannot load MPI: {}", ::dlerror());
  Ranks::Mpi mpi{};
  find_function(library, "dojo_mpi_join", mpi.join);
  find_function(library, "dojo_mpi_exchange", mpi.exchange);
  find_function(library, "dojo_mpi_leave", mpi.leave);
  return mpi;
}

}  // namespace

Ranks::Ranks(const Mpi& mpi) : mpi_(mpi) { mpi_.join(&rank_, &size_); }

Ranks Ranks::as_launched() {
  if (!is_launched_among_ranks()) return {};
  const Ranks ranks(load_mpi());
  if (ranks.size() == 1) fail_to_join_ranks();
  return ranks;
}

void Ranks::exchange(const std::vector<Parcel>& sends, const std::vector<Parcel>& receives) const {
  std::vector<Message> messages;
  for (const std::vector<Parcel>* parcels : {&receives, &sends}) {
    for (const auto& [rank, array] : *parcels) {
      messages.push_back({rank, array.data(), static_cast<std::int64_t>(array.bytes())});
    }
  }
  if (!messages.empty()) mpi_.exchange(messages.data(), std::ssize(messages), std::ssize(receives));
}

Array Ranks::gather_all(const Array& row) const {
  Array rows(row.type(), {size_, row.count()});
  std::memcpy(row_of(rows, rank_).data(), row.data(), row.bytes());
  std::vector<Parcel> sends;
  std::vector<Parcel> receives;
  for (int other = 0; other < size_; ++other) {
    if (other == rank_) continue;
    sends.push_back({other, row});
    receives.push_back({other, row_of(rows, other)});
  }
  exchange(sends, receives);
  return rows;
}

void Ranks::wait_for_all() const { gather_all(Array::zeros(Type::U8, {1})); }

void Ranks::leave() const {
  if (mpi_.leave != nullptr) mpi_.leave();
}

}  // namespace dojo::transport
