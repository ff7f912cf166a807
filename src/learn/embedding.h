#pragma once

#include <vector>

namespace dojo::learn {

using Embedding = std::vector<float>;

}  // namespace dojo::learn
