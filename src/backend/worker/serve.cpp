#include "backend/worker/serve.h"

#include <fcntl.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "backend/run/check/sizes.h"
#include "backend/run/staged.h"
#include "backend/worker/heat.h"
#include "backend/worker/wire.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/mapping.h"
#include "support/process.h"
#include "support/version.h"

namespace dojo::worker {
namespace {

constexpr std::size_t kCompilerMemory = std::size_t{4} << 30U;

/// Ignored and blocked signals outlast exec. Ctrl-C and a scheduler's warning are for the caller to
/// answer.
void reset_signals() {
  for (const int signal : {SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGCHLD}) {
    std::signal(signal, SIG_DFL);
  }
  for (const int signal : {SIGINT, SIGTERM, SIGXFSZ}) {
    std::signal(signal, SIG_IGN);
  }
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

/// Moves the socket aside, so that nothing that a library prints or reads can reach it.
Descriptor take_socket() {
  constexpr int kFirstFree = 3;
  Descriptor socket(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, kFirstFree));
  const int nothing = ::open("/dev/null", O_RDWR | O_CLOEXEC);
  ::dup2(nothing, STDIN_FILENO);
  ::dup2(nothing, STDOUT_FILENO);
  return socket;
}

/// The exports of one file share its code, and its harness.
class ExportLoader {
 public:
  Library load(const Export& exported) {
    const Code& code = exported.code;
    if (!loaded_.contains(code.file)) {
      loaded_.emplace(code.file, code.executor.is_this_process()
                                     ? SharedObject(code.file)
                                     : load_at(code.executor, map_file(code.file).view()));
    }
    return {loaded_.at(code.file), exported.name, exported.program};
  }

 private:
  std::map<std::string, Loaded> loaded_;
};

Compiled carry_out(const CompileJob& job, const Watch& watch) {
  watch.allow(job.patience_seconds);
  const Stopwatch stopwatch;
  const CSource source = job.c.empty() ? emit_program(job.program, job.target, kExportPrefix)
                                       : CSource{.source = job.c};
  Compiled compiled{content_hash(source.source)};
  if (!job.known.contains(compiled.hash))
    compiled.binary = compile_c(job.compiler, source, kExportPrefix, job.target).bytes;
  compiled.seconds = stopwatch.seconds();
  return compiled;
}

CheckReport carry_out(const CheckJob& job, const Watch& watch) {
  ExportLoader loader;
  Library library = loader.load(job.kernel.run);
  if (job.kernel.prepare) library.prepare_with(loader.load(*job.kernel.prepare));
  return check_library(job.source, library, job.options, watch);
}

Called carry_out(const CallJob& job, const Watch& watch) {
  const Program& interface = job.entry.program;
  const Sizes& sizes = job.arguments.sizes;
  Library library = ExportLoader().load(job.entry);
  library.hold(map_file(job.weights_file));
  const auto bytes = job.gives_workspace ? library.workspace_bytes(sizes) : 0;
  const Array workspace(Type::U8, {static_cast<std::int64_t>(bytes)});
  std::memset(workspace.data(), 0xFF, workspace.bytes());
  void* const memory = job.gives_workspace ? workspace.data() : nullptr;

  const int code = watch.call([&] { return library.call(job.arguments, memory); },
                              check::at_sizes(interface, sizes), {}, job.patience_seconds);
  if (code != 0) return {.error = library.error_string(code)};
  Called called;
  for (const Parameter& parameter : interface.parameters) {
    const std::string& name = parameter.buffer.name;
    if (parameter.role == Role::Result || parameter.role == Role::InOut)
      called.outputs[name] = job.arguments.arrays.at(name);
  }
  return called;
}

class Server {
 public:
  explicit Server(Descriptor socket) : socket_(std::move(socket)) {}

  void run() {
    while (std::optional<std::string> bytes = receive_message(socket_)) {
      const auto request = decode<Request>(std::move(*bytes));
      // It came too late for its job.
      if (std::holds_alternative<StopJob>(request)) continue;
      send_message(socket_, encode(answer_to(request)));
    }
  }

 private:
  Exit answer_to(const Request& request) {
    try {
      return std::visit([this](const auto& job) { return this->answer(job); }, request);
    } catch (const std::bad_alloc&) {
      return {Exit::Kind::OutOfMemory, "not enough memory"};
    } catch (const Error& error) {
      return {Exit::Kind::Failed, error.what()};
    } catch (const std::exception& error) {
      return {Exit::Kind::InternalError, error.what()};
    }
  }

  template <class Job>
  Exit answer(const Job& job) {
    const std::size_t memory = std::is_same_v<Job, CompileJob> ? kCompilerMemory : SIZE_MAX / 2;
    Child child([&](const Watch& watch) { watch.report(encode(carry_out(job, watch))); }, memory);
    return supervise(child, /*finishes=*/false);
  }

  static Exit answer(const StopJob& /*job*/) { return {}; }

  /// It is made here, so that every child shares its pages.
  Exit answer(const FixtureJob& job) {
    if (!fixture_ || job != fixture_job_) {
      fixture_.emplace(job.source, job.sizes, job.seed, job.reference_seconds);
      fixture_job_ = job;
    }
    return {.report = encode(fixture_->bytes())};
  }

  Exit answer(const TimeJob& job) {
    // Beside the outputs and a workspace, each thread has a stack.
    constexpr std::size_t kBytesPerThread = std::size_t{64} << 20U;
    answer(job.fixture);
    const std::size_t threads = std::thread::hardware_concurrency() + job.threads;
    Child child([&](const Watch& watch) { run_heat(job, *fixture_, watch); },
                fixture_->bytes() + (physical_memory_bytes() / 2) + (threads * kBytesPerThread));
    return supervise(child, std::holds_alternative<Race>(job.contest));
  }

  /// All that can come during a job is a StopJob, or the end of the socket.
  Exit supervise(Child& child, bool finishes) {
    while (true) {
      if (std::optional<Exit> exit = child.wait(socket_.number())) return std::move(*exit);
      if (!receive_message(socket_) || !finishes) return child.stop();
      child.hurry();
    }
  }

  Descriptor socket_;
  FixtureJob fixture_job_;
  std::optional<Fixture> fixture_;
};

}  // namespace

int serve(std::string_view fingerprint) {
  if (fingerprint != source_fingerprint()) {
    std::fputs(
        "dojo: error: the worker is of another build of Dojo than its caller; if Dojo has been "
        "upgraded, start the caller again\n",
        stderr);
    return 1;
  }
  reset_signals();
  Server(take_socket()).run();
  return 0;
}

}  // namespace dojo::worker
