// The values of flags, from their text. Each gives nothing if the text is not of its form.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/scaling/study.h"
#include "core/sparse/array.h"

namespace dojo::cli {

std::optional<std::string> as_text(const std::string& text);
std::optional<std::int64_t> as_size(const std::string& text);
/// A positive number, of seconds unless `m` or `h` follows it.
std::optional<double> as_seconds(std::string text);
std::optional<std::vector<std::string>> as_shape(const std::string& text);
std::optional<double> as_sparsity(const std::string& text);
std::optional<sparse::BlockShape> as_block(const std::string& text);
/// `p=1024,n=9000`.
std::optional<scaling::NamedPoint> as_point(const std::string& text);

// The words that --search, --start and --kind take.
std::vector<std::string> search_names();
std::vector<std::string> start_names();
std::vector<std::string> bundle_kinds();

// These say what is wrong, or nothing.
/// Of targets that share one library.
std::string target_mistake(const std::string& list);
/// Of any targets.
std::string targets_mistake(const std::string& list);
std::string search_mistake(const std::string& name);

}  // namespace dojo::cli
