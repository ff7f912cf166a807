// `make docs` runs this with DOJO_WRITE_DOCS set, which rewrites the page.
#include "driver/report/manual.h"

#include <gtest/gtest.h>

#include "support/files.h"
#include "support/process.h"

namespace dojo {
namespace {

TEST(Manual, ItsTablesAreWhatTheMovesSayOfThemselves) {
  const std::filesystem::path path = DOJO_SOURCE_DIR "/docs/moves.md";
  std::string page = read_file(path);
  std::size_t start = 0;
  for (const MoveGroup group : {MoveGroup::ArrayStatements, MoveGroup::Identities, MoveGroup::Loops,
                                MoveGroup::Memory, MoveGroup::Marks, MoveGroup::Gpus}) {
    start = page.find("| Move |", start + 1);
    ASSERT_NE(start, std::string::npos);
    page.replace(start, page.find("\n\n", start) + 1 - start, table_of_moves(group));
  }
  if (environment_variable("DOJO_WRITE_DOCS")) write_file(path, page);
  EXPECT_TRUE(page == read_file(path)) << "docs/moves.md is out of date: run `make docs`";
}

}  // namespace
}  // namespace dojo
