#include "driver/build/summary.h"

#include "core/ir/print.h"
#include "frontend/notation/read.h"

namespace dojo {
namespace {

std::string encode_step(const Step& step) {
  const Record condition =
      step.condition ? Record{step.condition->size, step.condition->is_one ? "1" : "0"} : Record{};
  return encode_record({std::to_string(step.kernel), step.layer, encode_record(step.sizes),
                        encode_record(condition)});
}

Step decode_step(RecordReader fields) {
  Step step{.kernel = static_cast<std::size_t>(fields.number())};
  step.layer = fields.text();
  step.sizes = fields.nested().rest();
  if (RecordReader condition = fields.nested(); !condition.is_done())
    step.condition = StepCondition{condition.text(), condition.number() == 1};
  return step;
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
  Record typical;
  for (const auto& [size, value] : entry.typical) {
    typical.insert(typical.end(), {size, std::to_string(value)});
  }
  return encode_record({encode_interface(entry.interface), encode_record(kernels),
                        encode_record(steps), encode_record(typical)});
}

EntrySummary decode_entry(RecordReader fields) {
  EntrySummary entry{decode_interface(fields.nested())};
  for (RecordReader kernels = fields.nested(); !kernels.is_done();) {
    entry.kernels.push_back(read_printed(kernels.next()));
  }
  for (RecordReader steps = fields.nested(); !steps.is_done();) {
    entry.steps.push_back(decode_step(steps.nested()));
  }
  for (RecordReader typical = fields.nested(); !typical.is_done();) {
    const std::string size = typical.text();
    entry.typical[size] = typical.number();
  }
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
