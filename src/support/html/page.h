#pragma once

#include "support/html/html.h"

namespace dojo::report {

/// One HTML document, with the style sheet, no script and nothing to fetch.
std::string whole_page(const std::string& title, const Html& body);

}  // namespace dojo::report
