// Defined by the build: see cmake/Fingerprint.cmake.
#pragma once

namespace dojo {

const char* version();
/// A hash of Dojo's own sources, so that a changed Dojo never reuses what an earlier one cached.
const char* source_fingerprint();

}  // namespace dojo
