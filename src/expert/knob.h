#pragma once
#include <cstdlib>
#include <cstdint>
inline std::int64_t knob(const char* n, std::int64_t d) { const char* v = std::getenv(n); return v ? std::atoll(v) : d; }
