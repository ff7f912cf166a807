// No file that Dojo did not write is replaced or deleted, unless the user forces it. A file is
// known by what it holds, so it stays Dojo's when it is copied, moved or checked out.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace dojo {

/// The user's leave to replace files that Dojo did not write.
struct Force {
  bool is_given = false;
  /// How the user would give it.
  std::string_view spelling = "--force";
};

enum class FileKind : std::uint8_t {
  CText,
  Fortran,
  Binary,
  Weights,
  /// The optimised program or the schedule of a build.
  Optimised,
  Schedule,
  Array,
  PrunedModel,
  QuantisedModel,
  Page,
  StoreExport,
  Policy,
};

/// The first line of a FileKind::Optimised.
inline constexpr std::string_view kWrittenByDojo =
    "# Written by Dojo. The next build replaces this file, unless this line is removed.\n";
/// Ends the header of a FileKind::Array. The format has no place for a writer's name, but every
/// reader passes over these spaces, where NumPy writes one.
inline constexpr std::string_view kEndOfOwnNpyHeader = ",    }";
/// Starts a FileKind::PrunedModel: the fields `ir_version` and `producer_name`, which the model's
/// own override. They are gone from there once any other program saves the model.
inline constexpr std::string_view kPrunedByDojo = "\010\001\022\015dojo sparsify";
inline constexpr std::string_view kQuantisedByDojo = "\010\001\022\015dojo quantize";

/// False only for a file with something in it. A link stands for what it points to.
bool has_nothing_to_lose(const std::filesystem::path& path);
/// Whether there is nothing to lose, or Dojo wrote the file as one of that kind.
bool is_replaceable(const std::filesystem::path& path, FileKind kind);

[[noreturn]] void refuse_to_replace(const std::filesystem::path& path, const Force& force);
/// Fails unless the file is replaceable or the user forces it; and always on a directory.
void require_replaceable(const std::filesystem::path& path, FileKind kind, const Force& force);
/// No force lets a command replace one of its `inputs` with something of another kind.
void require_not_input(const std::filesystem::path& path,
                       const std::vector<std::filesystem::path>& inputs);

}  // namespace dojo
