// How the accesses of a region move through memory as its loops run.
#pragma once

#include "tune/cost/region.h"

namespace dojo::cost {

enum class Touch : std::uint8_t { Read, Write, StreamedWrite, Prefetch };

/// How one loop moves an access, in elements.
struct Stride {
  /// The mean, if it is not regular.
  double elements = 0;
  bool is_regular = true;
  bool moves() const { return elements != 0 || !is_regular; }
};

struct Reference {
  const Access* access = nullptr;
  const Buffer* buffer = nullptr;
  Touch touch = Touch::Read;
  Index offset;
  /// One for each of the region's loops.
  std::vector<Stride> strides;
};

/// Of arrays, by the region's own statements. Each is listed once, and reads come first.
std::vector<Reference> references_in(const Region& region, const Outline& outline);

double elements_of(const Buffer& buffer, const Outline& outline);

}  // namespace dojo::cost
