// The files of a bundle, as they are put in and taken out.
#pragma once

#include <vector>

#include "driver/oci/archive.h"
#include "support/array.h"
#include "support/json.h"

namespace dojo::bundle {

inline constexpr std::string_view kWeightsFolder = "weights/";

/// Equal content is stored once.
class Contents {
 public:
  /// Returns where it lies: at `path`, unless it is there already under another.
  std::string add(const std::string& path, std::string_view content);
  /// Under its digest.
  std::string add_to(std::string_view folder, std::string_view content);
  /// Returns the paths of the parts that make up the whole. Each of `weights`, which are views
  /// into it, is one, so files that share some of them store those once.
  std::vector<std::string> add_in_parts(const std::string& path, std::string_view whole,
                                        std::vector<std::string_view> weights);
  /// Returns its type, shape and path.
  Json add_array(std::string_view folder, const Array& array);

  oci::Files take_files() { return std::move(files_); }

 private:
  oci::Files files_;
  std::map<std::string, std::string> paths_by_digest_;
};

/// Since parts may be named many times, it also limits how much is taken out in all.
class Shelf {
 public:
  explicit Shelf(const oci::Files& files);

  const std::string& file(const std::string& path);
  Json document(const std::string& path);
  // These read what Contents returned.
  std::string joined(const JsonField& parts);
  Array array(const JsonField& field);

 private:
  const oci::Files& files_;
  std::size_t allowance_ = std::size_t{256} << 20U;
};

}  // namespace dojo::bundle
