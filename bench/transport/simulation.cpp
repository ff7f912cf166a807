// `dojo transport DEVICE` as a library for SimGrid's smpirun, which runs all ranks in one process.
#include <mpi.h>

#include <cstdio>

#include "apps/transport/transport.h"

using dojo::transport::Ranks;

extern "C" void dojo_mpi_exchange(const Ranks::Message*, std::int64_t, std::int64_t);
extern "C" void dojo_mpi_leave();

namespace {

void join(int* rank, int* ranks) {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  MPI_Comm_size(MPI_COMM_WORLD, ranks);
}

}  // namespace

__attribute__((visibility("default"))) int main(int /*argc*/, char** argv) {
  double last = 0;
  // A line's own time is the real clock's, so the simulated one follows it.
  const auto tell = [&](const std::string& line) {
    const double now = MPI_Wtime();
    std::fprintf(stderr, "%s; simulated, %.4g s\n", line.c_str(), now - last);
    last = now;
  };
  try {
    dojo::transport::run({.device = argv[1], .options = {.threads = 1}},
                         {tell, [] { return Ranks({join, dojo_mpi_exchange, dojo_mpi_leave}); }});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return 0;
}
