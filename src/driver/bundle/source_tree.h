// The files of a source bundle: C for each target, test programs, and CMake's lists.
#pragma once

#include "driver/bundle/contents.h"
#include "driver/bundle/vectors.h"

namespace dojo::bundle {

class SourceTree {
 public:
  /// A library's check comes before its targets, and those come in order of preference.
  void add_check(const Build& reference, const std::vector<TestVector>& vectors);
  void add_library(const Build& built);
  oci::Files finish();

 private:
  Contents contents_;
  std::vector<std::string> targets_;
  std::vector<std::string> libraries_;
  /// Lines of CMake.
  std::string settings_;
};

}  // namespace dojo::bundle
