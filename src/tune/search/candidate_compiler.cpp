#include "tune/search/candidate_compiler.h"

#include "backend/run/timing.h"
#include "support/cores.h"

namespace dojo::search {

using worker::Worker;

CandidateCompiler::CandidateCompiler(const Problem& problem, StandInEmitter stand_in)
    : problem_(problem),
      stand_in_(std::move(stand_in)),
      compiler_(find_compiler(problem.target)),
      workers_(1) {}

double CandidateCompiler::prove_expert(Candidate& expert, const Stop& stop) {
  Worker& worker = workers_.front();
  worker.start(job_for(expert, INFINITY));
  const Exit compiled = worker.finish(stop);
  if (compiled.ending == Exit::Kind::Stopped) return 0;
  take(expert, compiled, INFINITY);
  if (expert.has_fault()) throw Error(expert.record.fault);

  const Stopwatch checking;
  const worker::Staged kernel = worker.keep(expert.program, expert.binary, problem_.executor);
  worker.start(
      worker::CheckJob{problem_.program, kernel, CheckOptions{problem_.typical, problem_.seed}});
  const Exit checked = worker.finish(stop);
  if (checked.ending != Exit::Kind::Stopped) checked.require_done();
  return checking.seconds();
}

void CandidateCompiler::compile(const Batch& batch, double patience, const Stop& stop) {
  while (workers_.size() < std::min<std::size_t>(usable_cores(), batch.size())) {
    workers_.emplace_back();
  }
  std::map<Worker*, CandidatePtr> in_hand;
  auto next = batch.begin();
  while ((next != batch.end() || !in_hand.empty()) && !stop()) {
    std::vector<Worker*> busy;
    for (Worker& worker : workers_) {
      if (next != batch.end() && in_hand.emplace(&worker, *next).second)
        worker.start(job_for(**next++, patience));
      if (in_hand.contains(&worker)) busy.push_back(&worker);
    }
    Worker::wait_for_any(busy);
    for (Worker* const worker : busy) {
      if (const std::optional<Exit> exit = worker->poll())
        take(*in_hand.extract(worker).mapped(), *exit, patience);
    }
  }
  for (const auto& [worker, candidate] : in_hand) {
    worker->abandon();
  }
}

void CandidateCompiler::note(const Candidate& candidate) {
  const Measurement& record = candidate.record;
  const auto hash = hashes_.find(record.program);
  if (hash == hashes_.end() || !candidate.is_timed()) return;
  results_[hash->second] = {.seconds = record.seconds, .expert_seconds = record.expert_seconds};
}

worker::CompileJob CandidateCompiler::job_for(const Candidate& candidate, double patience) const {
  worker::CompileJob job{candidate.program, problem_.target, compiler_, patience};
  for (const auto& [hash, result] : results_) {
    job.known.insert(hash);
  }
  if (stand_in_) job.c = stand_in_(candidate);
  return job;
}

void CandidateCompiler::take(Candidate& candidate, const Exit& exit, double patience) {
  if (exit.ending != Exit::Kind::Done) {
    candidate.reject(Fate::NotCompiled, worker::why_not_compiled(exit, patience));
    return;
  }
  const auto compiled = worker::decode<worker::Compiled>(exit.report);
  hashes_[candidate.record.program] = compiled.hash;
  candidate.binary = compiled.binary;
  candidate.compile_seconds = compiled.seconds;
  if (const auto twin = results_.find(compiled.hash); twin != results_.end()) {
    candidate.record.seconds = twin->second.seconds;
    candidate.record.expert_seconds = twin->second.expert_seconds;
  }
}

}  // namespace dojo::search
