#include "driver/build/description.h"

#include <gmock/gmock.h>

#include "core/ir/print.h"
#include "support/files.h"

namespace dojo {
namespace {

TEST(Description, Version1Opens) {
  const Build built =
      described_build(read_file(DOJO_SOURCE_DIR "/tests/stored/memory-1.description"))
          .value_or(Build{});
  EXPECT_EQ(built.exports, "memory_observe");
  EXPECT_EQ(built.entries.size(), 2);
  EXPECT_EQ(built.model.value_or(ModelParts{}).layout.bytes, 1088);
  EXPECT_THAT(to_text(built.program),
              testing::HasSubstr("(inout total: f32[16], x: f32[N, 16]) -> seen: f32[16]"));
}

}  // namespace
}  // namespace dojo
