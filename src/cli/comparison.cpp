#include "cli/comparison.h"

#include "cli/report.h"
#include "support/text.h"

namespace dojo::cli {

std::string percentage(double share) { return fmt::format("{:.1f}%", 100 * share); }

void print_comparison(const Comparison& comparison) {
  const auto [slow, fast] = comparison.seconds;
  const auto [large, small] = comparison.weight_bytes;
  const double shrinkage = static_cast<double>(large) / static_cast<double>(small);
  fmt::print("\n");
  print_table(
      {{"", "before", "after", "gain"},
       {"a call", duration_text(slow), duration_text(fast), fmt::format("{:.2f}", slow / fast)},
       {"built weights", megabytes(large), megabytes(small), fmt::format("{:.2f}", shrinkage)}},
      /*text_columns=*/1);
  if (comparison.outputs.empty()) return;
  std::vector<Row> rows{{"output", "moved by", "largest change"}};
  for (const OutputChange& change : comparison.outputs) {
    rows.push_back({printable(change.name), percentage(change.relative),
                    fmt::format("{:.3g}", change.largest)});
  }
  fmt::print("\n");
  print_table(rows, /*text_columns=*/1);
}

}  // namespace dojo::cli
