#include "core/analysis/work.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "core/analysis/facts.h"
#include "core/analysis/uses.h"
#include "core/ir/match.h"

namespace dojo {
namespace {

/// An index on which inner bounds or conditions depend is tried at this many values.
constexpr std::int64_t kSamples = 32;
/// Past this many tries in all, each further index is tried once.
constexpr double kMostTries = 20'000;

using Counts = std::map<Type, double>;

Names shaping_variables(const Block& block) {
  Names names;
  for (const Use& use : uses_in(block)) {
    for (const Range& range : use.ranges) {
      names.merge(variables_of(range.stop - range.start));
    }
    for (const Guard& guard : use.guards) {
      names.merge(variables_of(guard.condition));
    }
  }
  return names;
}

class Counter {
 public:
  Counter(const Program& program, Sizes sizes)
      : values_(std::move(sizes)), shaping_(shaping_variables(program.body)) {
    count(program.body, 1);
  }

  const Counts& operations() const { return operations_; }
  double reads(const std::string& buffer) { return reads_[buffer]; }
  double writes(const std::string& buffer) { return writes_[buffer]; }

 private:
  void count(const Block& block, double times) {
    for (const Stmt& stmt : block) {
      match(
          stmt, [](const Declare&) {},
          [&](const Assign& assign) {
            over_indices(assign.ranges, times, [&](double runs) { count(assign, runs); });
          },
          [&](const Loop& loop) {
            over({loop.range}, 0, times, [&](double runs) { count(loop.body, runs); });
          },
          [&](const If& branch) {
            const double chance = likelihood(branch.condition);
            count_whole(branch.condition, times);
            count(branch.then_block, times * chance);
            count(branch.else_block, times * (1 - chance));
          },
          [](const Prefetch&) {}, [](const Raise&) {});
    }
  }

  void count(const Assign& assign, double times) {
    count_whole(assign.value, times);
    writes_[assign.target.buffer] += times;
    if (assign.accumulate) operations_[assign.value.type()] += times;
  }

  /// What is written twice in it, as in `(a - b) * (a - b)`, is computed once.
  void count_whole(const Expr& expr, double times) {
    std::set<Expr> outer = std::exchange(counted_, {});
    count(expr, times);
    counted_ = std::move(outer);
  }

  void count(const Expr& expr, double times) {
    if (times == 0 || (expr.as<Apply>() && !counted_.insert(expr).second)) return;
    if (const auto* read = expr.as<Load>()) {
      reads_[read->access.buffer] += times;
      for (const Index& subscript : read->access.subscripts) {
        for (const std::string& buffer : buffers_read(subscript)) {
          reads_[buffer] += times;
        }
      }
    } else if (const auto* conversion = expr.as<Cast>()) {
      count(conversion->operand, times);
    } else if (const auto* reduction = expr.as<Reduce>()) {
      over_indices(reduction->ranges, times, [&](double runs) {
        count_whole(reduction->body, runs);
        operations_[reduction->body.type()] += runs;
      });
    } else if (const auto* apply = expr.as<Apply>()) {
      for (std::size_t position = 0; position < apply->operands.size(); ++position) {
        const auto truth = guard_of_operand(apply->op, position);
        const double chance = truth ? likelihood(apply->operands[0]) : 1;
        count(apply->operands[position], times * (truth == false ? 1 - chance : chance));
      }
      if (apply->op != Op::Select && !buffers_read(expr).empty()) {
        operations_[apply->operands.back().type()] += times / repeats_of(expr);
      }
    }
  }

  /// How often one statement has the same value of `expr`, which need be computed only once.
  double repeats_of(const Expr& expr) const {
    double repeats = 1;
    for (const auto& [index, extent] : statement_extents_) {
      if (!depends_on(expr, index)) repeats *= extent;
    }
    return repeats;
  }

  /// As over(), for the indices of an array statement or reduction.
  void over_indices(const std::vector<Range>& ranges, double times,
                    const std::function<void(double)>& count_body) {
    over(ranges, 0, times, [&](double runs) {
      for (const Range& range : ranges) {
        statement_extents_[range.name] =
            static_cast<double>(evaluate(range.extent(), values_).value_or(1));
      }
      count_body(runs);
      for (const Range& range : ranges) {
        statement_extents_.erase(range.name);
      }
    });
  }

  double likelihood(const Expr& condition) const {
    const auto verdict = holds(condition, values_);
    if (!verdict) return 0.5;
    return *verdict ? 1 : 0;
  }

  void over(const std::vector<Range>& ranges, std::size_t level, double times,
            const std::function<void(double)>& count_body) {
    if (level == ranges.size()) {
      count_body(times);
      return;
    }
    const Range& range = ranges[level];
    const std::int64_t extent = evaluate(range.extent(), values_).value_or(1);
    if (extent <= 0 || times == 0) return;
    const bool is_sampled = shaping_.contains(range.name) && tries_ * kSamples <= kMostTries;
    const std::int64_t samples = is_sampled ? std::min(extent, kSamples) : 1;
    const double share = static_cast<double>(extent) / static_cast<double>(samples);
    const std::int64_t start = evaluate(range.start, values_).value_or(0);
    tries_ *= static_cast<double>(samples);
    for (std::int64_t sample = 0; sample < samples; ++sample) {
      const auto position = static_cast<std::int64_t>((static_cast<double>(sample) + 0.5) * share);
      values_[range.name] = start + (position * range.step);
      over(ranges, level + 1, times * share, count_body);
    }
    tries_ /= static_cast<double>(samples);
  }

  Sizes values_;
  Names shaping_;
  double tries_ = 1;
  std::map<std::string, double> statement_extents_;
  std::set<Expr> counted_;
  Counts operations_;
  std::map<std::string, double> reads_;
  std::map<std::string, double> writes_;
};

double element_count(const Buffer& buffer, const Sizes& sizes) {
  double count = 1;
  for (const Index& dimension : buffer.shape) {
    count *= static_cast<double>(evaluate(dimension, sizes).value_or(1));
  }
  return count;
}

}  // namespace

Work count_work(const Program& program, const Sizes& sizes) {
  Counter counter(program, sizes);
  Work work;
  double most = 0;
  for (const auto& [type, count] : counter.operations()) {
    work.operations += count;
    if (count > most) work.type = type;
    most = std::max(most, count);
  }
  for (const Parameter& parameter : program.parameters) {
    const Buffer& buffer = parameter.buffer;
    const double elements = element_count(buffer, sizes);
    if (parameter.role != Role::Result) {
      work.bytes_read += byte_size(buffer.type) * std::min(elements, counter.reads(buffer.name));
    }
    work.bytes_written += byte_size(buffer.type) * std::min(elements, counter.writes(buffer.name));
  }
  return work;
}

}  // namespace dojo
