#pragma once

#include "driver/report/report.h"
#include "support/html/html.h"

namespace dojo::report {

/// The roofline with the kernel on it, and a table of the same times.
Html roofline_section(const Speeds& speeds);

}  // namespace dojo::report
