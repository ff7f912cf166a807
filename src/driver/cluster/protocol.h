// What searching ranks and the coordinator tell each other. Both ends are the same build of Dojo.
#pragma once

#include <variant>

#include "driver/cluster/order.h"
#include "tune/search/backend.h"
#include "tune/store/records.h"

namespace dojo::cluster {

/// A rank's first message, which also asks for work.
struct Hello {
  std::string build;
  /// Ranks that have the same identity share cores or a device, whatever they call the host.
  std::string host_identity;
  std::string host_name;
  int cores = 1;
  store::Platform platform;
  /// Why it cannot search; empty if it can.
  std::string excuse;
  Order order;
};

/// An assignment is over.
struct Ready {
  /// The search failed, or found nothing left to try.
  bool is_fruitless = false;
  double waiting_seconds = 0;
  std::vector<std::string> warnings;
};

struct Claim {
  std::vector<std::string> programs;
};

struct Result {
  Measurement measurement;
};

/// How a candidate did in a race.
struct Vote {
  Measurement measurement;
};

struct AskTurn {
  search::MachineUse use = search::MachineUse::Compile;
  std::int64_t ticket = 0;
};

/// Gives a turn back, or stops waiting for it.
struct EndTurn {};

using Request = std::variant<Hello, Ready, Claim, Result, Vote, AskTurn, EndTurn>;

/// A kernel to search for a while, with all that is known of it.
struct Assignment {
  /// In the notation.
  std::string kernel;
  Sizes fixed;
  Sizes typical;
  Sizes timed;
  bool has_cold_constants = false;
  double seconds = 0;
  std::uint64_t seed = 0;
  /// If not, it need not ask for turns.
  bool shares_host = false;
  std::vector<Measurement> history;
  std::vector<Choices> near;
  std::optional<Measurement> best;
};

struct Dismissal {
  /// Why the job cannot be done; empty if it is.
  std::string fault;
};

/// To a Claim. The best is there if it has changed.
struct Answer {
  search::Claims claims;
  std::optional<Measurement> best;
};

struct Grant {
  std::int64_t ticket = 0;
};

using Reply = std::variant<Assignment, Dismissal, Answer, Grant>;

std::string encode(const Request& request);
std::string encode(const Reply& reply);
Request decode_request(std::string_view bytes);
Reply decode_reply(std::string_view bytes);

}  // namespace dojo::cluster
