// Programs, and changes to them, as coloured text.
#pragma once

#include "support/html/html.h"

namespace dojo::report {

Html listing(std::string_view text);

/// The changed lines and a few around them. Within a line that was edited, the edit is marked.
Html diff_listing(std::string_view before, std::string_view after);

}  // namespace dojo::report
