// Compiles candidates, each in a child process.
#pragma once

#include <map>
#include <optional>

#include "backend/run/compile.h"
#include "support/files.h"
#include "support/worker.h"
#include "tune/search/candidate.h"

namespace dojo::search {

/// Lowers, emits and compiles. Tests put a faulty one in its place.
struct Toolchain {
  std::function<CSource(const Candidate&)> emit;
  std::function<std::string(const CSource&)> compile;
};

/// What every candidate's exports start with.
inline constexpr const char* kExportPrefix = "kernel";

/// Fails if there is no C compiler.
Toolchain system_toolchain(const Target& target);

class CandidateCompiler {
 public:
  CandidateCompiler(const Problem& problem, Toolchain toolchain);

  /// Starts to compile the expert's candidate, and to give it the check that a build would.
  void start_expert(const CandidatePtr& expert);
  /// Waits for that, and fails if it does. Returns how long the check took, or had taken when
  /// `stop` came. The candidate has no binary if that was earlier still.
  double finish_expert(const Stop& stop);

  /// On all cores. Unless `stop` comes first, each candidate gets a binary or a fault, or else has
  /// the C of another and takes its result. A compile is ended after `patience` seconds.
  void compile(const Batch& batch, double patience, const Stop& stop);
  /// Lets later candidates with the same C take this one's result.
  void note(const Candidate& candidate);

 private:
  struct Job {
    CandidatePtr candidate;
    std::unique_ptr<Worker> worker;
    double seconds = 0;
  };

  Job start(const CandidatePtr& candidate, bool checks) const;
  void work(const Candidate& candidate, bool checks, const Worker::Send& send) const;
  /// Returns whether the job is over.
  bool advance(Job& job, double patience);

  const Problem& problem_;
  Toolchain toolchain_;
  /// Holds what compilers leave when they are ended.
  TemporaryDirectory scratch_;
  Job expert_;
  /// The hash of each fingerprint's C, and the result of each hash.
  std::map<std::string, std::string> hashes_;
  std::map<std::string, Measurement> results_;
};

}  // namespace dojo::search
