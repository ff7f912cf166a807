// A Program as bytes. Unlike its text, these keep its locations and which subscripts are checked,
// so nothing has to be proved again.
#pragma once

#include <cereal/archives/binary.hpp>

#include "core/ir/program.h"

namespace dojo {

void save(cereal::BinaryOutputArchive& archive, const Program& program);
void load(cereal::BinaryInputArchive& archive, Program& program);

}  // namespace dojo
