// Keeps tuners that share a store from timing while another compiles or times.
#pragma once

#include <filesystem>

#include "support/descriptor.h"
#include "tune/search/candidate.h"

namespace dojo::search {

/// Any number may compile at once, but one that times must have the machine to itself.
enum class MachineUse : std::uint8_t { Compile, Time };

/// `file` with the host's name added. Hosts may share a home directory, but not their cores.
std::filesystem::path lock_of_this_host(const std::filesystem::path& file);

/// A lock on this host's `file`, held while this object lives. It is a courtesy: if the file cannot
/// be made or the lock does not come in time, work goes on without it.
class MachineLock {
 public:
  MachineLock(const std::filesystem::path& file, MachineUse use, double patience_seconds,
              const Stop& stop);
  MachineLock(const MachineLock&) = delete;
  MachineLock& operator=(const MachineLock&) = delete;
  ~MachineLock();

 private:
  Descriptor file_;
};

}  // namespace dojo::search
