// What a search shares with others of the same task: results, candidates and the machine.
#pragma once

#include <memory>

#include "tune/search/candidate.h"
#include "tune/search/machine_lock.h"

namespace dojo::search {

/// The machine is the holder's, for its use, until this goes.
using Turn = std::shared_ptr<void>;

struct Claims {
  /// The programs that another search has taken.
  Names refused;
  /// What others have measured since the last claim, without schedules.
  std::vector<Measurement> news;
  /// Nothing more is to be tried.
  bool is_over = false;
};

class SearchBackend {
 public:
  virtual ~SearchBackend() = default;

  // These are as a Store's.
  virtual std::vector<Measurement> history(std::size_t leaders) = 0;
  virtual std::vector<Choices> near(std::size_t most) = 0;
  virtual std::optional<Measurement> best() = 0;
  virtual void add(const Measurement& measurement) = 0;
  virtual void set_best(const Measurement& measurement) = 0;

  /// Says how a candidate did in a race, whether or not it won.
  virtual void report_race(const Measurement& /*measurement*/) {}
  virtual Claims claim(const std::vector<std::string>& /*programs*/) { return {}; }
  /// May return without the turn once `stop` comes, or the patience is spent.
  virtual Turn take_turn(MachineUse use, double patience_seconds, const Stop& stop) = 0;
};

/// What tuners on one machine share: the store, and a lock file.
class LocalBackend final : public SearchBackend {
 public:
  LocalBackend(const Task& task, Store& store, std::filesystem::path lock_file)
      : task_(task), store_(store), lock_file_(std::move(lock_file)) {}

  std::vector<Measurement> history(std::size_t leaders) override {
    return store_.history(task_, leaders);
  }
  std::vector<Choices> near(std::size_t most) override { return store_.near(task_, most); }
  std::optional<Measurement> best() override { return store_.best(task_); }
  void add(const Measurement& measurement) override { store_.add(task_, measurement); }
  void set_best(const Measurement& measurement) override { store_.set_best(task_, measurement); }
  Turn take_turn(MachineUse use, double patience_seconds, const Stop& stop) override {
    return std::make_shared<MachineLock>(lock_file_, use, patience_seconds, stop);
  }

 private:
  const Task& task_;
  Store& store_;
  std::filesystem::path lock_file_;
};

}  // namespace dojo::search
