// What `dojo learn` saves, and the agent starts from.
#pragma once

#include <filesystem>

#include "support/ownership.h"
#include "tune/learn/network.h"

namespace dojo::learn {

struct Policy {
  std::string encoder;
  Weights weights;
  /// What it was trained on.
  std::size_t tasks = 0;
  std::size_t measurements = 0;

  /// Fails unless it was trained on embeddings as long as this one.
  Network network_for(const Embedding& embedding) const;
};

/// In place of a file: the policy that comes with Dojo, for the encoder `structure`.
inline constexpr const char* kBuiltInPolicy = "built-in";

/// Where the policy for an encoder is kept, unless the user names a file.
std::optional<std::filesystem::path> usual_policy_file(const std::string& encoder);

/// Fails unless the file is a whole policy for that encoder.
Policy read_policy(const std::filesystem::path& file, const std::string& encoder);

/// Fails if there is a file at that path, and it is not a policy that this Dojo may replace.
void require_room_for_policy(const std::filesystem::path& file, const Force& force);
void write_policy(const std::filesystem::path& file, const Policy& policy, const Force& force = {});

}  // namespace dojo::learn
