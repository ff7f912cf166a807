#pragma once

#include "report/html.h"
#include "report/report.h"

namespace dojo::report {

/// The roofline with the kernel on it, and a table of the same times.
Html roofline_section(const Speeds& speeds);

}  // namespace dojo::report
