// The kernels through which all the arithmetic goes. Each runs on one thread, since threads take
// an energy or an element each.
#pragma once

#include <map>
#include <string>

#include "dojo/kernel.h"

namespace dojo::transport {

using KernelSizes = std::map<std::string, std::int64_t>;

/// One of texts/ that calls no other, with its sizes open.
Kernel build_kernel(const std::string& name, const Options& options, const KernelSizes& typical);

/// One of texts/transport_sized.dojo, for blocks of one size.
Kernel build_for_blocks(const std::string& name, std::int64_t size, std::int64_t typical_batch,
                        const Options& options);

/// A function of the notation's library, from c128[B, `shape`] to the same. With literal sizes, the
/// library chooses its method as it is read.
Kernel build_library_call(const std::string& function, const std::string& shape,
                          std::int64_t typical_batch, const Options& options);

}  // namespace dojo::transport
