#include "backend/worker/worker.h"

#include <dlfcn.h>
#include <link.h>
#include <poll.h>

#include "backend/run/staged.h"
#include "support/hash.h"
#include "support/interruption.h"
#include "support/version.h"

namespace dojo::worker {
namespace {

constexpr const char* kThisProgram = "/proc/self/exe";

bool serves_itself = false;

/// Of the program or shared library that holds this code. It is found at once, while a relative
/// path still means what it did to the loader.
std::filesystem::path own_folder() noexcept {
  Dl_info symbol{};
  link_map* module = nullptr;
  ::dladdr1(&serves_itself, &symbol, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
  const bool is_library = module != nullptr && *module->l_name != '\0';
  std::error_code reported_at_launch;
  return std::filesystem::canonical(is_library ? module->l_name : kThisProgram, reported_at_launch)
      .parent_path();
}

const std::filesystem::path kOwnFolder = own_folder();

bool is_readable(int descriptor) {
  pollfd watched{descriptor, POLLIN, 0};
  return ::poll(&watched, 1, 0) > 0;
}

}  // namespace

void use_this_program() { serves_itself = true; }

Worker::Worker() { launch(); }

void Worker::launch() {
  const std::string program = serves_itself ? kThisProgram : (kOwnFolder / "dojo-worker").string();
  conversation_ = std::make_unique<Conversation>(
      std::vector<std::string>{program, std::string(kServeFlag), source_fingerprint()},
      std::vector{"TMPDIR=" + scratch_.path().string()});
}

std::string Worker::keep(std::string_view bytes) {
  const std::filesystem::path file = scratch_.path() / content_hash(bytes);
  if (!std::filesystem::exists(file)) write_file(file, bytes);
  return file;
}

Code Worker::keep(std::string_view binary, const Executor& executor) {
  if (!executor.can_run()) fail("{}", executor.obstacle);
  return {keep(binary), executor};
}

Staged Worker::keep(const Program& program, std::string_view binary, const Executor& executor) {
  const Code code = keep(binary, executor);
  Staged staged{Export{code, kExportPrefix, program}};
  const Stages stages = stages_of(program);
  if (!stages.prepared.empty())
    staged.prepare = Export{code, preparer_name(kExportPrefix), stages.prepare};
  return staged;
}

void Worker::start(const Request& job) {
  if (!conversation_ || !conversation_->is_ours()) launch();
  send(job);
}

/// A worker that does not listen is found out when its answer is due.
void Worker::send(const Request& request) {
  send_message(conversation_->socket(), encode(request));
}

std::optional<Exit> Worker::poll() {
  if (!is_readable(conversation_->socket().number())) return std::nullopt;
  if (std::optional<std::string> reply = receive_message(conversation_->socket()))
    return decode<Exit>(std::move(*reply));
  const std::string cause = std::exchange(conversation_, nullptr)->cause_of_end();
  return Exit{Exit::Kind::Failed, fmt::format("Dojo's worker process ended ({})", cause)};
}

Exit Worker::finish(const Stop& stop) {
  try {
    for (bool is_stopped = false; true; wait_for_any(std::array{this})) {
      throw_if_interrupted();
      if (std::optional<Exit> exit = poll()) return std::move(*exit);
      if (stop && stop() && !std::exchange(is_stopped, true)) send(StopJob{});
    }
  } catch (...) {
    abandon();
    throw;
  }
}

void Worker::wait_for_any(std::span<Worker* const> workers) {
  constexpr int kMilliseconds = 50;
  std::vector<pollfd> watched;
  for (const Worker* worker : workers) {
    watched.push_back({worker->conversation_->socket().number(), POLLIN, 0});
  }
  ::poll(watched.data(), watched.size(), kMilliseconds);
}

std::string why_not_compiled(const Exit& exit, double patience_seconds) {
  if (exit.ending == Exit::Kind::TimedOut)
    return fmt::format("it takes more than {:.3g} s to compile", patience_seconds);
  return exit.ending == Exit::Kind::Crashed ? "Dojo crashes while compiling it" : exit.cause;
}

std::vector<Showing> showings_in(const Exit& exit, std::size_t entrants) {
  auto showings =
      exit.report.empty() ? std::vector<Showing>(entrants) : decode<TimeJob::Result>(exit.report);
  if (exit.ending != Exit::Kind::Done && exit.ending != Exit::Kind::Stopped)
    showings.at(exit.subject) = {exit.ending, exit.cause};
  return showings;
}

Staged compile_for(Worker& worker, const Program& program, const Target& target) {
  const CSource source = emit_program(program, target, kExportPrefix);
  const Binary binary = compile_c(find_compiler(target), source, kExportPrefix, target);
  return worker.keep(program, binary.bytes, executor_of(target));
}

}  // namespace dojo::worker
