#include "backend/emit/weights.h"

#include <array>
#include <bit>
#include <cstring>

#include "backend/emit/text.h"

namespace dojo {
namespace {

constexpr std::uint64_t kWeightsFormat = 1;
/// In 64-bit words: the magic, the format, the file's bytes, and the checksum of all that follows.
using WeightsHeader = std::array<std::uint64_t, 8>;
constexpr std::size_t kChecksumWord = 4;

/// The loader repeats this. Each of four lanes takes every fourth word, so that they overlap in
/// time.
void add_to_checksum(const std::byte* data, std::size_t bytes, std::uint64_t* lanes) {
  for (std::size_t word = 0; word < bytes / 8; ++word) {
    std::uint64_t value = 0;
    std::memcpy(&value, data + (8 * word), 8);
    lanes[word % 4] = std::rotl((lanes[word % 4] ^ value) * 0x9E3779B97F4A7C15U, 29) + 1;
  }
}

constexpr std::string_view kMapping =
    R"(/* The first 64 bytes of this build's weights: "DOJO.WTS", the format, the length and a checksum. */
static const uint64_t {name}_header[8] = {{{header}}};

static size_t {name}_read_fully(int file, void *buffer, size_t bytes) {{
  size_t done = 0;
  while (done < bytes) {{
    const ssize_t got = read(file, (char *)buffer + done, bytes - done);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) break;
    done += (size_t)got;
  }}
  return done;
}}

/* Reads the file rather than its mapping, so that pages which no call needs never join the process. */
static int {name}_verify(int file) {{
  uint64_t words[2048];
  const size_t got = {name}_read_fully(file, words, sizeof {name}_header);
  if (got < sizeof words[0] || words[0] != {name}_header[0]) return {not_weights};
  if (got < sizeof {name}_header) return {damaged};
  if (words[1] != {name}_header[1]) return {other_format};
  for (int word = 2; word < 8; ++word) {{
    if (words[word] != {name}_header[word]) return {other_build};
  }}
  uint64_t lanes[4] = {{0, 0, 0, 0}};
  uint64_t total = got;
  for (size_t bytes; (bytes = {name}_read_fully(file, words, sizeof words)) > 0; total += bytes) {{
    for (size_t row = 0; row < bytes / sizeof lanes; ++row) {{
      for (int lane = 0; lane < 4; ++lane) {{
        const uint64_t mixed = (lanes[lane] ^ words[4 * row + lane]) * 0x9E3779B97F4A7C15u;
        lanes[lane] = (mixed << 29 | mixed >> 35) + 1;
      }}
    }}
  }}
  for (int lane = 0; lane < 4; ++lane) {{
    if (lanes[lane] != {name}_header[4 + lane]) return {damaged};
  }}
  return total == {name}_header[2] ? {ok} : {damaged};
}}

static int {name}_map(const char *path, const char **weights) {{
  const int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return {unreadable};
  const int status = {name}_verify(file);
  void *const mapping =
      status == {ok} ? mmap(NULL, {name}_header[2], PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  *weights = (const char *)mapping;
  return mapping == MAP_FAILED && status == {ok} ? {unreadable} : status;
}}

static void {name}_unmap(const char *weights) {{ munmap((void *)weights, {name}_header[2]); }}

)";

constexpr std::string_view kEmbeddedMapping =
    R"(#pragma GCC diagnostic ignored "-Woverlength-strings"
static const char {name}_weights[] __attribute__((aligned(DOJO_LINE))) =
{bytes};

static int {name}_map(const char *path, const char **weights) {{
  *weights = {name}_weights;
  return {ok};
}}

static void {name}_unmap(const char *weights) {{}}

)";

constexpr std::string_view kLoader = R"(struct {name}_model {{
  const char *weights;
}};

DOJO_ANYWHERE int {name}_load(const char *weights_path, {name}_model **model) {{
  *model = NULL;
  if (!dojo_processor_suits()) return {wrong_processor};
  const char *weights;
  const int status = {name}_map(weights_path, &weights);
  if (status != {ok}) return status;
  *model = malloc(sizeof **model);
  if (!*model) {{
    {name}_unmap(weights);
    return {out_of_memory};
  }}
  (*model)->weights = weights;
  return {ok};
}}

void {name}_free({name}_model *model) {{
  if (model) {name}_unmap(model->weights);
  free(model);
}}

)";

constexpr std::string_view kEmbeddedLoader = R"(struct {name}_model {{
  const char *weights;
}};

DOJO_ANYWHERE int {name}_load(const char *weights_path, {name}_model **model) {{
  static {name}_model embedded = {{{name}_weights}};
  *model = dojo_processor_suits() ? &embedded : NULL;
  return *model ? {ok} : {wrong_processor};
}}

void {name}_free({name}_model *model) {{}}

)";

struct LoadingErrors {
  explicit LoadingErrors(emit::ErrorCodes& errors)
      : unreadable(
            errors.code("ERROR_WEIGHTS_UNREADABLE", "the weights file cannot be opened or mapped")),
        not_weights(errors.code("ERROR_NOT_WEIGHTS", "the file is not a weights file of Dojo's")),
        other_format(errors.code("ERROR_WEIGHTS_FORMAT",
                                 "the weights file has another version of the format")),
        other_build(
            errors.code("ERROR_WEIGHTS_MISMATCH", "the weights file belongs to another build")),
        damaged(errors.code("ERROR_WEIGHTS_DAMAGED", "the weights file is truncated or damaged")) {}

  std::string unreadable;
  std::string not_weights;
  std::string other_format;
  std::string other_build;
  std::string damaged;
};

}  // namespace

Weights pack_weights(const std::vector<Array>& constants,
                     const std::set<std::size_t>& seldom_read) {
  Weights weights;
  weights.offsets.resize(constants.size());
  std::int64_t end = sizeof(WeightsHeader);
  for (const bool is_seldom : {false, true}) {
    for (std::size_t number = 0; number < constants.size(); ++number) {
      if (seldom_read.contains(number) != is_seldom) continue;
      weights.offsets[number] = end;
      const auto bytes = static_cast<std::int64_t>(constants[number].bytes());
      end += (bytes + emit::kLineBytes - 1) & -emit::kLineBytes;
    }
  }
  weights.bytes = Array::zeros(Type::U8, {end});
  std::byte* const file = weights.bytes.data();
  for (std::size_t number = 0; number < constants.size(); ++number) {
    const Array& constant = constants[number];
    if (constant.bytes() > 0)
      std::memcpy(file + weights.offsets[number], constant.data(), constant.bytes());
  }
  WeightsHeader header{0, kWeightsFormat, static_cast<std::uint64_t>(end)};
  std::memcpy(header.data(), "DOJO.WTS", sizeof header[0]);
  add_to_checksum(file + sizeof header, weights.bytes.bytes() - sizeof header,
                  &header[kChecksumWord]);
  std::memcpy(file, header.data(), sizeof header);
  return weights;
}

namespace emit {

void add_loading_errors(ErrorCodes& errors) { static_cast<void>(LoadingErrors(errors)); }

std::string print_loader_includes(bool embeds) {
  if (embeds) return "";
  return "#ifndef _POSIX_C_SOURCE\n#define _POSIX_C_SOURCE 200809L\n#endif\n"
         "#include <errno.h>\n#include <fcntl.h>\n#include <sys/mman.h>\n#include <unistd.h>\n\n";
}

std::string print_loader(const Weights& weights, bool embeds, Unit& unit) {
  using fmt::arg;
  return print_weights_mapping(weights, embeds, unit) +
         fmt::format(fmt::runtime(embeds ? kEmbeddedLoader : kLoader), arg("name", unit.name),
                     arg("ok", unit.errors.ok()),
                     arg("wrong_processor", unit.errors.wrong_processor()),
                     arg("out_of_memory", unit.errors.out_of_memory()));
}

std::string print_weights_mapping(const Weights& weights, bool embeds, Unit& unit) {
  using fmt::arg;
  if (embeds) {
    return fmt::format(fmt::runtime(kEmbeddedMapping), arg("name", unit.name),
                       arg("ok", unit.errors.ok()), arg("bytes", octal_lines(weights.bytes)));
  }
  WeightsHeader header{};
  std::memcpy(header.data(), weights.bytes.data(), sizeof header);
  std::string words;
  for (std::size_t word = 0; word < header.size(); ++word) {
    words += fmt::format("{}{:#018x}u,", word % 4 == 0 ? "\n  " : " ", header[word]);
  }
  const LoadingErrors errors(unit.errors);
  return fmt::format(fmt::runtime(kMapping), arg("name", unit.name), arg("header", words + '\n'),
                     arg("ok", unit.errors.ok()), arg("unreadable", errors.unreadable),
                     arg("not_weights", errors.not_weights),
                     arg("other_format", errors.other_format),
                     arg("other_build", errors.other_build), arg("damaged", errors.damaged));
}

}  // namespace emit
}  // namespace dojo
