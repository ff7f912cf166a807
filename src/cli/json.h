// The documents that --json prints. The JSON library is slow to compile, so they share one file.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "driver/bench.h"

namespace dojo::cli {

/// One row of `dojo bench`.
struct BenchedKernel {
  Build built;
  /// The fixed ones too.
  Sizes sizes;
  Benchmark benchmark;
};

void print_check_json(const std::string& file, const std::vector<Program>& kernels);
void print_run_json(const Build& built, const Arguments& arguments,
                    const std::map<std::string, std::string>& files);
void print_build_json(const Build& built, const std::vector<std::filesystem::path>& files);
void print_bench_json(const std::vector<BenchedKernel>& kernels);

}  // namespace dojo::cli
