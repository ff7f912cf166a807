#include <numeric>

#include "core/analysis/uses.h"
#include "core/analysis/work.h"
#include "tune/learn/encoder.h"

namespace dojo::learn {
namespace {

/// Each is a mean over the assignments that are run, or for strides over their accesses. Stored
/// policies depend on every number of an embedding.
enum Feature : std::uint8_t {
  // clang-format off
  Depth, InnerLength, IsParallel, ThreadShare, IsVector, VectorWidth, LanesOnInnermost, IsInterleaved,
  Copies, IsUnrolled, HasTail, IsStreamed, Accumulates, IntoScalar,
  StillInLoop, AlongLoop, AcrossLoop, StillInLanes, AlongLanes, AcrossLanes, StillInCopies, IsTemporary,
  kMeans
  // clang-format on
};

double scaled_count(double count) { return std::log2(1 + count) / 4; }

class Census {
 public:
  Census(const search::Problem& problem, const Program& program)
      : problem_(problem),
        program_(program),
        buffers_(buffers_of(program)),
        values_(problem.sizes) {
    visit(program.body, 1);
  }

  Embedding features() const {
    Embedding result;
    for (const double sum : sums_) {
      result.push_back(static_cast<float>(sum / std::max(runs_, 1.0)));
    }
    for (const double count : {statements_, loops_, prefetches_, temporary_bytes_ / 1024}) {
      result.push_back(static_cast<float>(scaled_count(count)));
    }
    return result;
  }

 private:
  struct Level {
    const Loop* loop = nullptr;
    double length = 0;
  };

  /// With each loop at its start.
  double value_of(const Index& index) const {
    return static_cast<double>(evaluate(index, values_).value_or(1));
  }

  void visit(const Block& block, double runs) {
    for (const Stmt& stmt : block) {
      if (const auto* loop = stmt.as<Loop>()) {
        ++loops_;
        levels_.push_back({loop, std::max(value_of(loop->range.extent()), 1.0)});
        values_[loop->range.name] = static_cast<std::int64_t>(value_of(loop->range.start));
        visit(loop->body, runs * levels_.back().length);
        levels_.pop_back();
      } else if (const auto* branch = stmt.as<If>()) {
        visit(branch->then_block, runs / 2);
        visit(branch->else_block, runs / 2);
      } else if (const auto* declaration = stmt.as<Declare>()) {
        const auto times = [&](double bytes, const Index& length) {
          return bytes * std::max(value_of(length), 0.0);
        };
        const Buffer& buffer = declaration->buffer;
        temporary_bytes_ += std::accumulate(buffer.shape.begin(), buffer.shape.end(),
                                            1.0 * byte_size(buffer.type), times);
      } else if (stmt.as<Assign>()) {
        add_assignment(stmt, runs);
      } else {
        ++prefetches_;
      }
    }
  }

  void add(Feature feature, double runs, double value = 1) { sums_[feature] += runs * value; }

  void add_assignment(const Stmt& stmt, double runs) {
    const Assign& assign = *stmt.as<Assign>();
    ++statements_;
    runs_ += runs;
    if (levels_.empty()) return;
    add(Depth, runs, scaled_count(static_cast<double>(levels_.size())));
    add(InnerLength, runs, scaled_count(levels_.back().length));
    if (assign.stream) add(IsStreamed, runs);
    if (assign.accumulate) add(assign.target.subscripts.empty() ? IntoScalar : Accumulates, runs);
    std::vector<Use> uses = uses_in({stmt});
    std::erase_if(uses, [](const Use& use) { return use.access.subscripts.empty(); });
    const double each = runs / std::max(static_cast<double>(uses.size()), 1.0);
    for (const Use& use : uses) {
      add_access(use.access, each);
    }
    for (const Level& level : levels_) {
      add_marks(level, runs);
    }
  }

  void add_marks(const Level& level, double runs) {
    const Marks& marks = level.loop->marks;
    if (marks.parallel || marks.level != GpuLevel::None) {
      add(IsParallel, runs);
      add(ThreadShare, runs, scaled_count(runs / level.length) / 4);
    }
    if (marks.vector > 1) {
      add(IsVector, runs);
      add(VectorWidth, runs, scaled_count(4.0 * marks.vector / problem_.target.vector_bytes) * 2);
      if (&level == &levels_.back()) add(LanesOnInnermost, runs);
    }
    if (marks.interleave > 1) {
      add(IsInterleaved, runs);
      add(Copies, runs, scaled_count(marks.interleave));
    }
    if (marks.unroll > 1) add(IsUnrolled, runs);
    if (std::fmod(level.length, marks.vector * marks.interleave) > 0) add(HasTail, runs);
  }

  void add_access(const Access& access, double runs) {
    const Index offset = flat_offset(access.subscripts, buffers_.at(access.buffer).shape);
    // 0 if it stands still, 1 if it goes along memory, and 2 if across.
    const auto manner = [&](const Level& level) {
      const auto stride = stride_of(offset, level.loop->range.name);
      return stride ? static_cast<int>(std::min(std::abs(value_of(*stride)), 2.0)) : 2;
    };
    add(static_cast<Feature>(StillInLoop + manner(levels_.back())), runs);
    if (!program_.parameter(access.buffer)) add(IsTemporary, runs);
    for (const Level& level : levels_) {
      if (level.loop->marks.vector > 1)
        add(static_cast<Feature>(StillInLanes + manner(level)), runs);
      if (level.loop->marks.interleave > 1 && manner(level) == 0) add(StillInCopies, runs);
    }
  }

  const search::Problem& problem_;
  const Program& program_;
  Buffers buffers_;
  Sizes values_;
  std::vector<Level> levels_;
  std::array<double, kMeans> sums_{};
  double runs_ = 0;
  double statements_ = 0;
  double loops_ = 0;
  double prefetches_ = 0;
  double temporary_bytes_ = 0;
};

class StructureEncoder : public Encoder {
 public:
  explicit StructureEncoder(const search::Problem& problem) : problem_(problem) {
    constexpr double kBytesPerOperation = 4;
    const Work work = count_work(problem.program, problem.sizes);
    work_ = 1 + work.operations + ((work.bytes_read + work.bytes_written) / kBytesPerOperation);
  }

  std::vector<Embedding> embed(const search::Batch& candidates,
                               const search::Stop& /*stop*/) override {
    std::vector<Embedding> embeddings;
    for (const search::CandidatePtr& candidate : candidates) {
      const double pace = candidate->cycles > 0 ? std::log(work_ / candidate->cycles) : 0;
      embeddings.emplace_back(Census(problem_, candidate->program).features())
          .push_back(static_cast<float>(pace));
    }
    return embeddings;
  }

 private:
  const search::Problem& problem_;
  double work_ = 0;
};

}  // namespace

std::unique_ptr<Encoder> make_structure_encoder(const search::Problem& problem) {
  return std::make_unique<StructureEncoder>(problem);
}

}  // namespace dojo::learn
