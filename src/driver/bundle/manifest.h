// A library's entry in the manifest of an IR bundle. Nothing in it names a command or a compiler.
#pragma once

#include "driver/bundle/bundle.h"
#include "driver/bundle/contents.h"

namespace dojo::bundle {

Json library_json(const PackedLibrary& library, Contents& contents);
PackedLibrary library_in(const JsonField& field, Shelf& shelf);

}  // namespace dojo::bundle
