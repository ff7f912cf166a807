// Where code that has not yet passed its check runs: a program of Dojo's own, started by exec,
// which shares no lock, thread or signal handler with its caller.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "backend/worker/wire.h"
#include "support/files.h"
#include "support/process.h"

namespace dojo::worker {

/// Asked often, on the waiting thread, whether to give up what is in hand.
using Stop = std::function<bool()>;

/// Does one job at a time. Its process ends with this object, and starts again if it was lost.
class Worker {
 public:
  Worker();

  /// These leave bytes where jobs can name them, for as long as this lives.
  std::string keep(std::string_view bytes);
  Code keep(std::string_view binary, const Executor& executor);
  /// Of what emit_program() made of `program`, under kExportPrefix.
  Staged keep(const Program& program, std::string_view binary, const Executor& executor);

  void start(const Request& job);
  /// Nothing while the job goes on.
  std::optional<Exit> poll();
  /// Waits for the job, which is stopped once `stop` says so. It is abandoned if that throws, or if
  /// the host is interrupted.
  Exit finish(const Stop& stop = {});
  void abandon() { conversation_.reset(); }

  /// Throws unless the job is done.
  template <class Job>
  typename Job::Result run(const Job& job) {
    start(job);
    Exit exit = finish();
    exit.require_done();
    return decode<typename Job::Result>(std::move(exit.report));
  }

  /// Sleeps until one of them has finished, or for a twentieth of a second.
  static void wait_for_any(std::span<Worker* const> workers);

 private:
  void launch();
  void send(const Request& request);

  /// Also holds what compilers leave when they are ended.
  TemporaryDirectory scratch_;
  std::unique_ptr<Conversation> conversation_;
};

/// Compiles an opened program in this process, and leaves it with a worker.
Staged compile_for(Worker& worker, const Program& program, const Target& target);

/// Of a CompileJob that is not done.
std::string why_not_compiled(const Exit& exit, double patience_seconds);
/// Of a TimeJob, however it ended. An entrant that ended it has that as its fault.
std::vector<Showing> showings_in(const Exit& exit, std::size_t entrants);

/// Says that this program calls serve() when it is given kServeFlag, so that it needs no
/// `dojo-worker` beside it.
void use_this_program();
inline constexpr std::string_view kServeFlag = "--serve-as-worker";

}  // namespace dojo::worker
