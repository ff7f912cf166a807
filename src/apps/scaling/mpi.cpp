#include "apps/scaling/mpi.h"

#include <algorithm>
#include <set>

namespace dojo::scaling {
namespace {

constexpr Factor kLinearLogarithm{1, 1, 1};

/// Trees for short messages and rings for long ones; Bruck's algorithm, and pairwise exchange.
const std::map<std::string, Routine>& routines() {
  static const std::map<std::string, Routine> kRoutines = [] {
    std::map<std::string, Routine> all;
    const auto add = [&](const std::vector<std::string>& names, const std::vector<Factor>& latency,
                         const std::vector<Factor>& bandwidth) {
      for (const std::string& name : names) {
        all[lower_case(name)] = {"MPI_" + name, latency, bandwidth};
      }
    };
    add({"Send", "Ssend", "Bsend", "Rsend", "Recv", "Sendrecv", "Put", "Get"}, {}, {});
    add({"Barrier"}, {kLogarithm}, {});
    add({"Bcast", "Reduce", "Allreduce", "Scan", "Exscan"}, {kLogarithm}, {kLogarithm});
    add({"Gather", "Gatherv", "Scatter", "Scatterv", "Allgather", "Allgatherv", "Reduce_scatter"},
        {kLogarithm, kLinear}, {kLinear});
    add({"Alltoall", "Alltoallv", "Alltoallw"}, {kLinear}, {kLinear, kLinearLogarithm});
    return all;
  }();
  return kRoutines;
}

}  // namespace

std::optional<Routine> routine_in(const std::string& region) {
  const std::string name = lower_case(region);
  const std::size_t start = name.rfind("mpi_");
  if (start == std::string::npos) return std::nullopt;
  std::string rest = name.substr(start + 4);
  if (rest.ends_with("()")) rest.resize(rest.size() - 2);
  // A routine that does not block has the same cost by the time that it is over.
  if (!routines().contains(rest) && rest.starts_with('i')) rest.erase(0, 1);
  return routines().contains(rest) ? std::optional(routines().at(rest)) : std::nullopt;
}

std::optional<std::size_t> ranks_among(const std::vector<std::string>& parameters) {
  const std::set<std::string> names{"p",     "np",     "ranks",     "rank",  "nranks",
                                    "procs", "nprocs", "processes", "tasks", "nodes"};
  const auto found = std::ranges::find_if(
      parameters, [&](const std::string& name) { return names.contains(lower_case(name)); });
  if (found != parameters.end()) return found - parameters.begin();
  if (parameters.size() == 1 && !counts_bytes(parameters.front())) return 0;
  return std::nullopt;
}

bool counts_bytes(const std::string& name) {
  return lower_case(name).find("byte") != std::string::npos;
}

}  // namespace dojo::scaling
