#pragma once

#include <string>

namespace dojo::scaling {

/// In Unicode's form NFC, so that a name is the same whether its accents were typed apart or not.
/// What is not UTF-8 stays as it is.
std::string composed(const std::string& text);

}  // namespace dojo::scaling
