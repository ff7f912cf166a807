#include "driver/build/summary.h"

#include "core/ir/print.h"
#include "frontend/notation/read.h"

namespace dojo {
namespace {

std::string encode_step(const Step& step) {
  Record conditions;
  for (const auto& [size, is_one] : step.conditions) {
    conditions.insert(conditions.end(), {size, is_one ? "1" : "0"});
  }
  Record findings;
  for (const auto& [size, error] : step.findings) {
    findings.insert(findings.end(), {size, error});
  }
  return encode_record({std::to_string(step.kernel), step.layer, encode_record(step.sizes),
                        encode_record(conditions), encode_record(findings),
                        step.repeats ? "1" : "0"});
}

Step decode_step(RecordReader fields) {
  Step step{.kernel = static_cast<std::size_t>(fields.number())};
  step.layer = fields.text();
  step.sizes = fields.nested().rest();
  for (RecordReader conditions = fields.nested(); !conditions.is_done();) {
    step.conditions.push_back({conditions.text(), conditions.number() == 1});
  }
  for (RecordReader findings = fields.nested(); !findings.is_done();) {
    step.findings.push_back({findings.text(), findings.text()});
  }
  step.repeats = fields.number() == 1;
  return step;
}

std::string encode_sizes(const Sizes& sizes) {
  Record record;
  for (const auto& [size, value] : sizes) {
    record.insert(record.end(), {size, std::to_string(value)});
  }
  return encode_record(record);
}

Sizes decode_sizes(RecordReader fields) {
  Sizes sizes;
  while (!fields.is_done()) {
    const std::string size = fields.text();
    sizes[size] = fields.number();
  }
  return sizes;
}

std::string encode_entry(const EntrySummary& entry) {
  Record kernels;
  for (const Program& kernel : entry.kernels) {
    kernels.push_back(to_text(kernel));
  }
  Record steps;
  for (const Step& step : entry.steps) {
    steps.push_back(encode_step(step));
  }
  return encode_record({encode_interface(entry.interface), encode_record(kernels),
                        encode_record(steps), encode_sizes(entry.typical),
                        encode_sizes(entry.typical_found)});
}

EntrySummary decode_entry(RecordReader fields) {
  EntrySummary entry{decode_interface(fields.nested())};
  for (RecordReader kernels = fields.nested(); !kernels.is_done();) {
    entry.kernels.push_back(read_printed(kernels.next()));
  }
  for (RecordReader steps = fields.nested(); !steps.is_done();) {
    entry.steps.push_back(decode_step(steps.nested()));
  }
  entry.typical = decode_sizes(fields.nested());
  entry.typical_found = decode_sizes(fields.nested());
  return entry;
}

}  // namespace

Record to_record(const PlanSummary& summary) {
  Record record{summary.name, summary.structure, std::to_string(static_cast<int>(summary.form)),
                std::to_string(summary.chosen)};
  for (const std::vector<EntrySummary>& variant : summary.variants) {
    Record entries;
    for (const EntrySummary& entry : variant) {
      entries.push_back(encode_entry(entry));
    }
    record.push_back(encode_record(entries));
  }
  return record;
}

PlanSummary summary_from(const Record& record) {
  PlanSummary summary{.name = record[0],
                      .form = static_cast<Form>(std::stoi(record[2])),
                      .chosen = std::stoul(record[3]),
                      .structure = record[1]};
  for (auto variant = record.begin() + 4; variant != record.end(); ++variant) {
    std::vector<EntrySummary>& entries = summary.variants.emplace_back();
    for (RecordReader fields(*variant); !fields.is_done();) {
      entries.push_back(decode_entry(fields.nested()));
    }
  }
  return summary;
}

}  // namespace dojo
