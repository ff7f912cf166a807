#include "support/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"

namespace dojo {
namespace {

struct Unmap {
  std::size_t bytes = 0;
  void operator()(std::byte* start) const { ::munmap(start, bytes); }
};

}  // namespace

Array map_file(const std::filesystem::path& path, std::size_t limit) {
  std::error_code error;
  const std::size_t bytes = std::filesystem::file_size(path, error);
  if (!error && bytes <= limit) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    void* const start = ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file.number(), 0);
    if (start != MAP_FAILED) {
      return {Type::U8,
              {static_cast<std::int64_t>(bytes)},
              {static_cast<std::byte*>(start), Unmap{bytes}}};
    }
  }
  // A pipe or an empty file cannot be mapped, and reading says what is wrong with any other.
  return bytes_array(read_file(path, limit));
}

Array reserve_zeros(Type type, const std::vector<std::int64_t>& shape) {
  std::size_t bytes = byte_size(type);
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) fail("an array would fit no memory");
  }
  void* const start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) fail("cannot reserve {} bytes of memory", bytes);
  // A huge page would take its whole size for one element.
  ::madvise(start, bytes, MADV_NOHUGEPAGE);
  // Not an Unmap, since drop_pages() would lose what it holds.
  const auto release = [bytes](std::byte* memory) { ::munmap(memory, bytes); };
  return {type, shape, {static_cast<std::byte*>(start), release}};
}

Array spilled(const Array& array) {
  constexpr std::size_t kWorthAFile = std::size_t{64} << 10U;
  if (array.bytes() < kWorthAFile) return array;
  const TemporaryDirectory folder;
  const std::filesystem::path path = folder.path() / "array";
  // The file need not outlast a crash, so it is spared write_file()'s wait for the disk.
  std::ofstream file(path, std::ios::binary);
  file << array.view() << std::flush;
  return file ? map_file(path).part(0, array.type(), array.shape()) : array;
}

Array bytes_array(std::string bytes) {
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  return {Type::U8, {std::ssize(*owner)}, {owner, reinterpret_cast<std::byte*>(owner->data())}};
}

void drop_pages(const Array& array) {
  if (std::get_deleter<Unmap>(array.storage()) == nullptr) return;
  const auto page = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t before = reinterpret_cast<std::uintptr_t>(array.data()) % page;
  ::madvise(array.data() - before, before + array.bytes(), MADV_DONTNEED);
}

void for_each_piece(const Array& array, const std::function<void(std::string_view)>& visit) {
  constexpr std::size_t kPieceBytes = std::size_t{16} << 20U;
  for (std::size_t start = 0; start < array.bytes(); start += kPieceBytes) {
    const auto bytes = static_cast<std::int64_t>(std::min(kPieceBytes, array.bytes() - start));
    const Array piece = array.part(start, Type::U8, {bytes});
    visit(piece.view());
    drop_pages(piece);
  }
}

std::string piecewise_hash(const Array& array) {
  std::string hashes;
  for_each_piece(array, [&](std::string_view piece) { hashes += content_hash(piece); });
  return content_hash(hashes);
}

Array aligned(const Array& array) {
  if (reinterpret_cast<std::uintptr_t>(array.data()) % byte_size(array.type()) == 0) return array;
  const Array copy(array.type(), array.shape());
  std::byte* end = copy.data();
  for_each_piece(array, [&](std::string_view piece) {
    end += piece.copy(reinterpret_cast<char*>(end), piece.size());
  });
  return copy;
}

}  // namespace dojo
