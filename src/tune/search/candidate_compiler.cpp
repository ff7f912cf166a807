#include "tune/search/candidate_compiler.h"

#include <cstdlib>
#include <list>

#include "backend/run/check.h"
#include "backend/run/staged.h"
#include "backend/run/timing.h"
#include "support/hash.h"

namespace dojo::search {
namespace {

constexpr std::size_t kCompilerMemory = std::size_t{4} << 30U;

}  // namespace

Toolchain system_toolchain(const Target& target) {
  return {
      .emit =
          [target](const Candidate& candidate) {
            return emit_program(candidate.program, target, kExportPrefix);
          },
      .compile =
          [target, compiler = find_compiler(target)](const CSource& source) {
            return compile_c(compiler, source, kExportPrefix, target).bytes;
          },
  };
}

CandidateCompiler::CandidateCompiler(const Problem& problem, Toolchain toolchain)
    : problem_(problem), toolchain_(std::move(toolchain)) {}

void CandidateCompiler::start_expert(const CandidatePtr& expert) {
  expert_ = start(expert, /*checks=*/true);
}

double CandidateCompiler::finish_expert(const Stop& stop) {
  const Job job = std::move(expert_);
  Candidate& expert = *job.candidate;
  Worker* const worker = job.worker.get();
  for (Stopwatch checking; true; Worker::wait_for_any({&worker, 1})) {
    while (const std::optional<Worker::Message> message = worker->receive()) {
      const Worker::Message& fields = *message;
      // Ctrl-C in a terminal makes the check fail.
      if (fields[0] == "fault" && stop()) return checking.seconds();
      if (fields[0] == "fault") throw Error(fields[1]);
      if (fields[0] == "checked") return std::stod(fields[1]) / 1e6;
      hashes_[expert.record.program] = fields[1];
      expert.binary = fields[2];
      expert.compile_seconds = std::stod(fields[3]) / 1e6;
      checking = {};
    }
    if (worker->has_ended()) fail("cannot build the expert's code: {}", worker->cause_of_death());
    if (stop()) return checking.seconds();
  }
}

void CandidateCompiler::compile(const Batch& batch, double patience, const Stop& stop) {
  const auto cores = static_cast<std::size_t>(usable_cores());
  std::list<Job> jobs;
  auto next = batch.begin();
  while ((next != batch.end() || !jobs.empty()) && !stop()) {
    for (; next != batch.end() && jobs.size() < cores; ++next) {
      jobs.push_back(start(*next, /*checks=*/false));
    }
    std::vector<Worker*> workers;
    for (const Job& job : jobs) {
      workers.push_back(job.worker.get());
    }
    const double waited = Worker::wait_for_any(workers);
    jobs.remove_if([&](Job& job) {
      job.seconds += waited;
      return advance(job, patience);
    });
  }
}

void CandidateCompiler::note(const Candidate& candidate) {
  const Measurement& record = candidate.record;
  const auto hash = hashes_.find(record.program);
  if (hash == hashes_.end() || !candidate.is_timed()) return;
  results_[hash->second] = {.seconds = record.seconds, .expert_seconds = record.expert_seconds};
}

CandidateCompiler::Job CandidateCompiler::start(const CandidatePtr& candidate, bool checks) const {
  const auto body = [&](const Worker::Send& send) {
    try {
      work(*candidate, checks, send);
    } catch (const std::bad_alloc&) {
      send({"fault", "not enough memory"});
    } catch (const std::exception& error) {
      send({"fault", error.what()});
    }
  };
  const std::size_t memory = checks ? physical_memory_bytes() + kCompilerMemory : kCompilerMemory;
  return {candidate, std::make_unique<Worker>(body, memory)};
}

void CandidateCompiler::work(const Candidate& candidate, bool checks,
                             const Worker::Send& send) const {
  // Whole numbers read back alike in every locale.
  const auto microseconds = [](const Stopwatch& since) {
    return fmt::format("{:.0f}", since.seconds() * 1e6);
  };
  setenv("TMPDIR", scratch_.path().c_str(), /*overwrite=*/1);
  const Stopwatch compiling;
  const CSource source = toolchain_.emit(candidate);
  const std::string hash = content_hash(source.source);
  const std::string binary = results_.contains(hash) ? "" : toolchain_.compile(source);
  send({"compiled", hash, binary, microseconds(compiling)});
  if (!checks) return;
  const Stopwatch checking;
  const Library library =
      load_program(Loader(problem_.executor).load(binary), kExportPrefix, candidate.program);
  check_library(problem_.program, library, {problem_.typical, problem_.seed});
  send({"checked", microseconds(checking)});
}

bool CandidateCompiler::advance(Job& job, double patience) {
  Candidate& candidate = *job.candidate;
  const std::optional<Worker::Message> message = job.worker->receive();
  if (message && message->front() == "compiled") {
    const std::string& hash = hashes_[candidate.record.program] = message->at(1);
    candidate.binary = message->at(2);
    candidate.compile_seconds = job.seconds;
    if (const auto twin = results_.find(hash); twin != results_.end()) {
      candidate.record.seconds = twin->second.seconds;
      candidate.record.expert_seconds = twin->second.expert_seconds;
    }
  } else if (message) {
    candidate.reject(Fate::NotCompiled, message->at(1));
  } else if (job.worker->has_ended()) {
    candidate.reject(Fate::NotCompiled, "compiling failed: " + job.worker->cause_of_death());
  } else if (job.seconds > patience) {
    candidate.reject(Fate::NotCompiled, fmt::format("compiling took over {:.1f} s", patience));
  } else {
    return false;
  }
  return true;
}

}  // namespace dojo::search
