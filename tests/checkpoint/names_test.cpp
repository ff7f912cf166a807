#include <gtest/gtest.h>

#include "apps/checkpoint/checkpoint.h"
#include "apps/checkpoint/hub/name.h"
#include "support/files.h"

namespace dojo::checkpoint {
namespace {

TEST(Names, TellCheckpointsFromOtherModels) {
  for (const char* model : {"Qwen/Qwen2.5-0.5B", "a/b@v1.0", "a/b@refs/pr/1", "a/b/c/d.gguf",
                            "a/b/c.gguf@main", "absent.gguf"}) {
    EXPECT_TRUE(Checkpoint::names_one(model)) << model;
  }
  for (const char* model :
       {"", "gpt2", "a/b.dojo", "a/b.onnx", "./a", "../a", "/a/b", "a/b/c", "a/", "a--b/c", "a/b c",
        "a/b@", "a/b@../c", "a/b@/c", "a/b/../c.gguf@main"}) {
    EXPECT_FALSE(Checkpoint::names_one(model)) << model;
  }
}

TEST(Names, AFolderNeedsAConfig) {
  const TemporaryDirectory folder;
  EXPECT_FALSE(Checkpoint::names_one(folder.path()));
  write_file(folder.path() / "config.json", "{}");
  EXPECT_TRUE(Checkpoint::names_one(folder.path()));
}

TEST(Names, HaveARepositoryAFileAndARevision) {
  const std::optional<hub::Name> name = hub::parse_name("a/b/c/d.gguf@refs/pr/1");
  ASSERT_TRUE(name);
  EXPECT_EQ(name->repository, "a/b");
  EXPECT_EQ(name->file, "c/d.gguf");
  EXPECT_EQ(name->revision, "refs/pr/1");
  EXPECT_FALSE(hub::parse_name("models/local.gguf"));
}

}  // namespace
}  // namespace dojo::checkpoint
