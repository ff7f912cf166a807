// Compiles candidates, with a worker for each core.
#pragma once

#include <list>
#include <map>

#include "backend/worker/worker.h"
#include "tune/search/candidate.h"

namespace dojo::search {

/// Gives a candidate's C in place of the emitter, so that tests can make it misbehave.
using StandInEmitter = std::function<std::string(const Candidate&)>;

class CandidateCompiler {
 public:
  /// Fails if there is no C compiler.
  CandidateCompiler(const Problem& problem, StandInEmitter stand_in);

  /// Compiles the expert's candidate and gives it the check that a build would, and fails if either
  /// does. Returns how long the check took, or had taken when `stop` came. The candidate has no
  /// binary if that was earlier still.
  double prove_expert(Candidate& expert, const Stop& stop);

  /// Unless `stop` comes first, each candidate gets a binary or a fault, or else has the C of
  /// another and takes its result. A compile is ended after `patience` seconds.
  void compile(const Batch& batch, double patience, const Stop& stop);
  /// Lets later candidates with the same C take this one's result.
  void note(const Candidate& candidate);

 private:
  worker::CompileJob job_for(const Candidate& candidate, double patience) const;
  void take(Candidate& candidate, const Exit& exit, double patience);

  const Problem& problem_;
  StandInEmitter stand_in_;
  Compiler compiler_;
  std::list<worker::Worker> workers_;
  /// The hash of each fingerprint's C, and the result of each hash.
  std::map<std::string, std::string> hashes_;
  std::map<std::string, Measurement> results_;
};

}  // namespace dojo::search
