#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "ir/print.h"
#include "notation/read.h"

namespace dojo {
namespace {

TEST(Suite, EveryKernelSurvivesARoundTrip) {
  int kernels = 0;
  for (const auto& entry : std::filesystem::directory_iterator(DOJO_SOURCE_DIR "/bench/suite")) {
    if (entry.path().extension() != ".dojo") continue;
    std::ostringstream text;
    text << std::ifstream(entry.path()).rdbuf();
    const Program program = read_program(text.str(), entry.path());
    EXPECT_TRUE(read_program(to_text(program)) == program) << to_text(program);
    ++kernels;
  }
  EXPECT_GT(kernels, 0);
}

}  // namespace
}  // namespace dojo
