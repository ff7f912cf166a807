// Damaged and unusual files. tests/cli reads and writes NumPy's own.
#include "support/npy.h"

#include "support/expect_error.h"

namespace dojo {
namespace {

using namespace std::string_literals;

std::string npy(const std::string& header, const std::string& data = "") {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string header(const std::string& descr, const std::string& shape) {
  return "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
}

Array read(const std::string& content) {
  const TemporaryDirectory directory;
  write_file(directory.path() / "x.npy", content);
  return read_npy(directory.path() / "x.npy");
}

TEST(Npy, EveryTypeAndRankRoundTrips) {
  const TemporaryDirectory directory;
  for (int number = 0; number <= static_cast<int>(Type::F64); ++number) {
    for (const std::vector<std::int64_t>& shape :
         std::vector<std::vector<std::int64_t>>{{}, {3}, {2, 0}, {2, 3, 4}}) {
      const Array written(static_cast<Type>(number), shape);
      for (std::int64_t position = 0; position < written.count(); ++position) {
        written.set_integer(position, position);
      }
      StagedFiles files;
      stage_npy(files, directory.path() / "x.npy", written);
      files.commit();
      const Array again = read_npy(directory.path() / "x.npy");
      ASSERT_EQ(again.type(), written.type());
      ASSERT_EQ(again.shape(), shape);
      EXPECT_TRUE(std::equal(again.data(), again.data() + again.bytes(), written.data()));
    }
  }
}

TEST(Npy, ReadsOtherWritersSpellings) {
  const Array array = read(
      npy(R"({"shape":(2L,3L),"fortran_order":True,"descr":">i2"})", "\0\0\0\3\0\1\0\4\0\2\0\5"s));
  ASSERT_THAT(array.shape(), testing::ElementsAre(2, 3));
  for (int position = 0; position < 6; ++position) {
    EXPECT_EQ(array.integer(position), position);
  }
}

TEST(Npy, AnyTrueByteBecomesOne) {
  EXPECT_EQ(*read(npy(header("'|b1'", "()"), "\xff")).data(), std::byte{1});
}

TEST(Npy, RefusalsNameTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "x.npy: the file is empty"},
      {"1,2,3\n4,5,6\n", "not a .npy file"},
      {"PK\x03\x04....", ".npz"},
      {"\x80\x04....", "pickle"},
      {"\x93NUMPY\x04\x00"s, "version 4"},
      {"\x93NUMPY\x02\x00\xff\xff\xff\xff"s, "over the limit"},
      {npy(header("'|O'", "(1,)")), "pickled"},
      {npy(header("'<U2'", "(1,)")), "'<U2', is not one of Dojo's types"},
      {npy(header("[('a', '<f4')]", "(1,)")), "records"},
      {npy(header("'<f4'", "(-1,)")), "a dimension is not a size"},
      {npy(header("'<f4'", "(99999999999999999999,)")), "a dimension is not a size"},
      {npy(header("'<f4'", "(9999999999, 9999999999)")), "more elements than can exist"},
      {npy(header("'<f4'", "(1000000000000,)")), "needs 4000000000000 bytes of data, and it has 0"},
      {npy(header("'<f4'", "(1,)"), "12345"), "more data after its array"},
      {npy("{'descr': '<f4', 'shape': ()}"), "it has no 'fortran_order'"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { read(bad.first); }, FailsWith(bad.second));
  }
}

TEST(Npy, EveryTruncationIsRefused) {
  const std::string whole = npy(header("'<f4'", "(2,)"), "12345678");
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THAT([&] { read(whole.substr(0, length)); }, FailsWith("x.npy: "));
  }
}

}  // namespace
}  // namespace dojo
