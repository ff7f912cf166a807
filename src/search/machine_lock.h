// Keeps tuners that share a store from timing while another compiles or times.
#pragma once

#include <filesystem>

#include "search/candidate.h"
#include "support/descriptor.h"

namespace dojo::search {

/// A lock on a file, held while this object lives. It is a courtesy: if the file cannot be made or
/// the lock does not come in time, work goes on without it.
class MachineLock {
 public:
  enum class Use : std::uint8_t { Compile, Time };

  MachineLock(const std::filesystem::path& file, Use use, double patience_seconds,
              const Stop& stop);
  MachineLock(const MachineLock&) = delete;
  MachineLock& operator=(const MachineLock&) = delete;
  ~MachineLock();

 private:
  Descriptor file_;
};

}  // namespace dojo::search
