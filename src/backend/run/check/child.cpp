#include "backend/run/check/child.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "backend/run/check/failure.h"
#include "backend/run/check/guarded.h"
#include "support/interruption.h"

namespace dojo::check {

/// Text that can live in shared memory. What does not fit is cut off.
template <std::size_t kCapacity>
class FixedText {
 public:
  void set(std::string_view text) { length_ = text.copy(bytes_.data(), kCapacity); }
  std::string get() const { return {bytes_.data(), std::min(length_, kCapacity)}; }

 private:
  std::array<char, kCapacity> bytes_{};
  std::size_t length_ = 0;
};

struct NamedRegion {
  FixedText<128> name;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

/// Memory that parent and child share. Unlike a pipe, it cannot be held open by some other child
/// that another thread forks meanwhile.
struct Mailbox {
  enum class State : std::uint8_t { Working, InLibrary, Returned, Rejected, Failed, Faulty };

  State state = State::Working;
  FixedText<8192> result;
  FixedText<1024> where;
  unsigned seconds = 0;
  std::array<NamedRegion, 64> regions;
  std::size_t region_count = 0;
  volatile std::uintptr_t fault_address = 0;
};

namespace {

/// Set in the child alone.
Mailbox* mailbox_for_signals = nullptr;

void note_fault(int signal, siginfo_t* info, void* /*context*/) {
  mailbox_for_signals->fault_address = reinterpret_cast<std::uintptr_t>(info->si_addr);
  raise(signal);  // The handler has been reset, so this ends the process.
}

/// Undoes whatever the host program, Python perhaps, has arranged for signals.
void prepare_signals(Mailbox& mailbox) {
  for (const int signal : {SIGINT, SIGTERM, SIGALRM, SIGABRT, SIGBUS, SIGFPE, SIGILL}) {
    std::signal(signal, SIG_DFL);
  }
  mailbox_for_signals = &mailbox;
  struct sigaction action{};
  action.sa_sigaction = note_fault;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);

  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void work_and_report(const std::function<std::string(const Watch&)>& work, Mailbox& mailbox) {
  const auto report = [&](Mailbox::State state, std::string_view text) {
    mailbox.result.set(text);
    mailbox.state = state;
  };
  try {
    report(Mailbox::State::Returned, work(Watch(mailbox)));
  } catch (const CheckFailure& failure) {
    report(Mailbox::State::Rejected, failure.what());
  } catch (const Error& error) {
    report(Mailbox::State::Failed, error.what());
  } catch (const std::bad_alloc&) {
    report(Mailbox::State::Failed, "not enough memory to check the library");
  } catch (const std::exception& error) {
    report(Mailbox::State::Faulty, error.what());
  }
}

[[noreturn]] void be_the_child(const std::function<std::string(const Watch&)>& work,
                               Mailbox& mailbox) {
  prepare_signals(mailbox);
  // OpenMP ties its workers to the thread that started them, and they are gone after a fork.
  // A new thread gets new ones.
  try {
    std::thread([&] { work_and_report(work, mailbox); }).join();
  } catch (const std::system_error& error) {
    mailbox.result.set(fmt::format("cannot start a thread for the check: {}", error.what()));
    mailbox.state = Mailbox::State::Failed;
  }
  _exit(0);
}

std::string explain_fault(const Mailbox& mailbox) {
  const std::uintptr_t address = mailbox.fault_address;
  std::string explanation = "crashes (segmentation fault)";
  std::uintptr_t nearest = kGuardBytes;
  for (std::size_t i = 0; i < std::min(mailbox.region_count, mailbox.regions.size()); ++i) {
    const NamedRegion& region = mailbox.regions[i];
    if (address >= region.begin && address < region.end) {
      return fmt::format("writes to its input {}", region.name.get());
    }
    const bool is_before = address < region.begin;
    const std::uintptr_t distance = is_before ? region.begin - address : address - region.end;
    if (distance >= nearest) continue;
    nearest = distance;
    explanation = fmt::format("touches memory {} of {}",
                              is_before ? "before the start" : "past the end", region.name.get());
  }
  return explanation;
}

[[noreturn]] void fail_for_death(const Mailbox& mailbox, int status) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (signal == SIGINT || signal == SIGTERM) fail("the check was interrupted");
  if (signal == SIGKILL) fail("the check was killed, perhaps for want of memory");
  const std::string cause = signal != 0 ? strsignal(signal) : "it ends the process";
  if (mailbox.state != Mailbox::State::InLibrary) {
    reject("a crash ({}) followed a call of the library{}", cause, mailbox.where.get());
  }
  std::string deed = fmt::format("crashes ({})", cause);
  if (signal == SIGSEGV) deed = explain_fault(mailbox);
  if (signal == SIGALRM) deed = fmt::format("does not return within {} s", mailbox.seconds);
  reject("the library {}{}", deed, mailbox.where.get());
}

}  // namespace

int Watch::call(const std::function<int()>& library, const std::string& where,
                const std::vector<std::pair<std::string, Array>>& arrays, double seconds) const {
  constexpr double kLongestWait = 1e7;
  mailbox_.where.set(where);
  mailbox_.seconds = static_cast<unsigned>(std::clamp(seconds, 1.0, kLongestWait));
  mailbox_.region_count = std::min(arrays.size(), mailbox_.regions.size());
  for (std::size_t i = 0; i < mailbox_.region_count; ++i) {
    const auto& [name, array] = arrays[i];
    NamedRegion& region = mailbox_.regions[i];
    region.name.set(name);
    region.begin = reinterpret_cast<std::uintptr_t>(array.data());
    region.end = region.begin + array.bytes();
  }
  mailbox_.state = Mailbox::State::InLibrary;
  alarm(mailbox_.seconds);
  const int code = library();
  alarm(0);
  mailbox_.state = Mailbox::State::Working;
  return code;
}

std::string run_in_child(const std::function<std::string(const Watch&)>& work) {
  void* shared =
      mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) fail("cannot start the check: {}", std::strerror(errno));
  const std::shared_ptr<void> owner(shared, [](void* start) { munmap(start, sizeof(Mailbox)); });
  Mailbox& mailbox = *new (shared) Mailbox;

  const pid_t child = fork();
  if (child < 0) fail("cannot start a process for the check: {}", std::strerror(errno));
  if (child == 0) be_the_child(work, mailbox);
  const int status = wait_unless_interrupted(child);

  switch (mailbox.state) {
    case Mailbox::State::Returned: return mailbox.result.get();
    case Mailbox::State::Rejected: throw CheckFailure(mailbox.result.get());
    case Mailbox::State::Failed: throw Error(mailbox.result.get());
    case Mailbox::State::Faulty: throw std::logic_error(mailbox.result.get());
    default: fail_for_death(mailbox, status);
  }
}

}  // namespace dojo::check
