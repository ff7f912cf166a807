// Being started by mpirun, mpiexec or srun, with no MPI linked in.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace dojo {

/// Whether a launcher started this process among others, and $DOJO_MPI is not 0.
bool is_launched_among_ranks();

/// Compiles C with the site's mpicc, or $MPICC. The source is left beside `output`.
void compile_with_mpi(std::string_view source, const std::filesystem::path& output,
                      const std::vector<std::string>& flags = {});

/// For when MPI then says that this process is alone.
[[noreturn]] void fail_to_join_ranks();

}  // namespace dojo
