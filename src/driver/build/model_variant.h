// A model's kernels for one target: scheduled, with their constants prepared, lowered and checked.
#pragma once

#include <map>
#include <set>

#include "backend/emit/model.h"
#include "core/analysis/constant_work.h"
#include "driver/build/model_source.h"
#include "driver/build/recall.h"
#include "driver/build/verify.h"

namespace dojo {

/// The arrays of a weights file, which a library's targets share. Equal contents are stored once.
class ConstantPool {
 public:
  Place place_for(const Array& constant);
  void mark_seldom_read(const Place& place) { seldom_read_.insert(place.number); }
  Weights pack() const { return pack_weights(constants_, seldom_read_); }

 private:
  std::vector<Array> constants_;
  std::set<std::size_t> seldom_read_;
  std::map<std::string, std::size_t> numbers_;
};

class ModelVariant {
 public:
  /// One of the model's kernels on its way.
  struct Kernel {
    Task task;
    Optimised optimised;
    Origin origin = Origin::Expert;
    Stages stages;
    /// Does its constant work, on this machine.
    std::optional<Library> preparer;
    /// Set once the expert's schedule has failed its check, with the first failure.
    std::optional<Fallback> fallback;
    std::string failure;
  };

  /// Schedules each kernel. The options name one target.
  ModelVariant(const PlannedModel& planned, const Options& options, const Recall& recall);

  const std::vector<Kernel>& kernels() const { return kernels_; }
  /// The first layer that uses a kernel, in quotes.
  std::string layer_of(std::size_t kernel) const;

  /// The model's steps, with their constants in the pool.
  std::vector<Step> prepare_constants(ConstantPool& pool);
  LoweredModel lowered(std::vector<Step> steps, const Weights& weights) const;
  /// `name` is what the exports of its kernels start with. Kernels that fail go in `failures`.
  CheckReport check(const CheckSite& site, const std::string& name,
                    std::map<std::size_t, std::string>& failures) const;
  /// Gives a kernel that has failed its check a plainer schedule. Fails if it has none.
  void fall_back(std::size_t number, const std::string& failure);

 private:
  void compile_preparers();
  Step with_constants_prepared(Step step, ConstantPool& pool) const;

  const ExecutionPlan& model_;
  Options options_;
  std::vector<Kernel> kernels_;
};

}  // namespace dojo
