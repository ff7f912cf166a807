// `dojo learn`, after its searches: trains the agent's policy on the tuning store.
#pragma once

#include <filesystem>

#include "driver/build/options.h"
#include "tune/learn/policy.h"

namespace dojo {

struct Learning {
  std::filesystem::path file;
  learn::Policy policy;
  std::size_t moves = 0;
  std::vector<std::string> warnings;
};

/// `wanted`, or if that is empty the place where searches look. Fails if a policy cannot go there.
std::filesystem::path policy_destination(const std::filesystem::path& wanted,
                                         const SearchOptions& options, const Force& force);

/// Trains on all that the store holds for the options' target, and saves the policy.
Learning learn_from_store(const std::filesystem::path& destination, const BuildOptions& options,
                          const SearchOptions& searching, const Force& force);

}  // namespace dojo
