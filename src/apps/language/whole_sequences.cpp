#include "apps/language/whole_sequences.h"

#include <fmt/format.h>

#include <algorithm>

#include "dojo/model.h"

namespace dojo::language {
namespace {

constexpr std::string_view kSequenceKernels =
#include "sequences.dojo.inc"
    ;

/// A float's shortest digits may be those of an integer, which the notation takes for it too.
std::string literal_of(float value) { return fmt::format("{}", value); }

std::vector<std::string> sizes_to_open(Sizing sizing) {
  if (sizing == Sizing::Fixed) return {};
  if (sizing == Sizing::OpenBatch) return {"B", "T"};
  return {"B", "T", "VOCABULARY", "WIDTH", "INNER", "HEADS"};
}

class SequenceWriter {
 public:
  SequenceWriter(const Architecture& architecture, const NamedTensors& tensors, BatchShape shape,
                 Sizing sizing)
      : architecture_(architecture), tensors_(tensors) {
    SizeValues fixed = architecture.sizes;
    fixed.insert({{"B", shape.sequences}, {"T", shape.length}});
    for (const std::string& size : sizes_to_open(sizing)) {
      if (fixed.contains(size) && fixed.at(size) > 1) model_.sizes.insert(fixed.extract(size));
    }
    sequences_ = fixed.erase("B") > 0 ? std::to_string(shape.sequences) : "B";
    length_ = fixed.erase("T") > 0 ? std::to_string(shape.length) : "T";
    model_.rows =
        sizing == Sizing::Fixed ? std::to_string(shape.rows()) : sequences_ + " * " + length_;
    cached_ = Model::from_text(architecture.text, {.sizes = fixed}).outline();
    model_.outline = {.name = cached_.name, .kernels = cached_.kernels.append(kSequenceKernels)};
  }

  SequenceModel run() {
    for (const auto& [size, value] : model_.sizes) {
      model_.outline.parameters.push_back({{size, {}, Type::I64}, Role::Size});
    }
    for (const Outline::Parameter& parameter : cached_.parameters) {
      add_parameter(parameter.value);
    }
    for (const Line& line : cached_.lines) {
      add_line(line);
    }
    find_seams();
    return model_;
  }

 private:
  Outline::Value with_rows(Outline::Value value) const {
    for (std::string& extent : value.shape) {
      if (extent == "N" || extent == "R") extent = model_.rows;
    }
    return value;
  }

  void add_parameter(const Outline::Value& value) {
    const std::string& name = value.name;
    const std::string& embeddings = architecture_.embeddings;
    const bool is_weight = tensors_.contains(name);
    if (name == "epsilon") {
      latest_[name] = literal_of(architecture_.epsilon);
    } else if (name == "frequencies") {
      Line table{"values", {}, {value}};
      std::ranges::transform(architecture_.frequencies, std::back_inserter(table.arguments),
                             literal_of);
      model_.outline.lines.push_back(table);
    } else if (is_weight && name != embeddings &&
               tensors_.at(name).name == tensors_.at(embeddings).name) {
      latest_[name] = embeddings;
    } else if (is_weight || name == "tokens" || name == "positions") {
      model_.outline.parameters.push_back({with_rows(value)});
    }
  }

  void add_line(const Line& cached) {
    Line line = renamed(cached, latest_);
    line.results = cached.results;
    if (line.kernel == "remember") {
      remembered_ = {line.arguments[2], line.arguments[3]};
    } else if (line.kernel == "attend") {
      add_attention(line.arguments.front(), line.results.front());
    } else if (line.arguments.back() != "wanted") {
      append(line);
    }
  }

  void add_attention(const std::string& queries, const Outline::Value& result) {
    Line attention{.kernel = "attend_causally", .label = "attention"};
    for (const std::string& operand : {queries, remembered_[0], remembered_[1]}) {
      attention.arguments.push_back(append(reshaping(operand, by_sequence(operand))));
    }
    attention.results = {by_sequence(queries)};
    append(reshaping(append(attention), result));
  }

  Outline::Value by_sequence(const std::string& rows) const {
    Outline::Shape shape = shapes_.at(rows);
    shape.front() = length_;
    shape.insert(shape.begin(), sequences_);
    return {"sequences", shape};
  }

  /// Returns the new name of its first result.
  std::string append(Line line) {
    for (Outline::Value& result : line.results) {
      result = with_rows(result);
      const std::string name = fmt::format("{}.v{}", result.name, shapes_.size());
      latest_[std::exchange(result.name, name)] = name;
      shapes_[name] = result.shape;
    }
    return model_.outline.lines.emplace_back(line).results.front().name;
  }

  void find_seams() {
    const auto is_of_layer = [&](const std::string& name) {
      return tensors_.contains(name) && tensors_.at(name).layer;
    };
    for (const Line& line : model_.outline.lines) {
      if (model_.seams.empty() && std::ranges::any_of(line.arguments, is_of_layer))
        model_.seams.push_back(line.arguments.front());
      if (!model_.seams.empty() && line.kernel == "add")
        model_.seams.push_back(line.results.front().name);
    }
  }

  const Architecture& architecture_;
  const NamedTensors& tensors_;
  std::string sequences_;
  std::string length_;
  Outline cached_;
  SequenceModel model_;
  Renaming latest_;
  std::map<std::string, Outline::Shape> shapes_;
  /// The keys and values that the cache would have taken last.
  std::array<std::string, 2> remembered_;
};

Kernel compile_for(const Outline& outline, const SizeValues& sizes, Options options) {
  options.typical = sizes;
  // The seed is for weights and batches, and another must not cost another build.
  options.seed = 0;
  return Model::from_text(outline.text()).compile(options);
}

}  // namespace

SequenceModel over_whole_sequences(const Architecture& architecture, const NamedTensors& tensors,
                                   BatchShape shape, Sizing sizing) {
  return SequenceWriter(architecture, tensors, shape, sizing).run();
}

CompiledOutline::CompiledOutline(const Outline& outline, SizeValues sizes, Options options)
    : sizes_(std::move(sizes)), kernel_(compile_for(outline, sizes_, std::move(options))) {
  for (const bool takes_results : {false, true}) {
    for (const Outline::Parameter& parameter : outline.parameters) {
      if (parameter.role != Role::Size && (parameter.role == Role::Result) == takes_results)
        names_.push_back(parameter.value.name);
    }
  }
}

void CompiledOutline::operator()(const NamedArrays& arrays) const {
  std::vector<Tensor> tensors;
  tensors.reserve(names_.size());
  for (const std::string& name : names_) {
    tensors.push_back(tensor_of(arrays.at(name)));
  }
  kernel_(tensors, sizes_);
}

Array positions_in(BatchShape shape) {
  const Array positions(Type::I64, {shape.rows()});
  for (std::int64_t row = 0; row < shape.rows(); ++row) {
    positions.set_integer(row, row % shape.length);
  }
  return positions;
}

}  // namespace dojo::language
