#include "binding/interrupt.h"

#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <ctime>
#include <optional>
#include <span>

#include "binding/operand.h"

namespace dojo::python {
namespace {

/// It is ignored by default, so one that arrives late does no harm.
constexpr int kTick = SIGURG;
constexpr long kTickNanoseconds = 200'000;
constexpr int kMostMembers = 1024;

/// A thread of a team. It is in its share for as long as it has somewhere to land.
struct alignas(64) Member {
  std::atomic<pthread_t> thread{};
  std::atomic<sigjmp_buf*> landing = nullptr;
};

/// The call on the main thread, which is the only one where Python runs handlers.
struct WatchedCall {
  std::atomic<const InterruptibleCode*> code = nullptr;
  /// Set while the thread is without the GIL.
  std::atomic<sigjmp_buf*> landing = nullptr;
  PyThreadState* python = nullptr;
  std::atomic<bool> has_team = false;
  std::atomic<bool> is_signalled = false;
  std::atomic<bool> is_stopping = false;
};

using SignalAction = struct sigaction;

WatchedCall watched;
std::array<Member, kMostMembers> members;
pthread_t main_thread{};
std::optional<timer_t> tick_timer;
SignalAction first_interrupt_action{};
SignalAction last_interrupt_action{};
SignalAction other_tick_action{};

bool is_on_main_thread() { return pthread_equal(pthread_self(), main_thread) != 0; }

std::uintptr_t program_counter([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return static_cast<std::uintptr_t>(context.uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
  return context.uc_mcontext.pc;
#elif defined(__riscv)
  return context.uc_mcontext.__gregs[REG_PC];
#else
  return 0;
#endif
}

/// It puts back what returning from the handler would have.
[[noreturn]] void jump_from_handler(sigjmp_buf& landing, const ucontext_t& context) {
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(context.uc_mcontext.fpregs->mxcsr);
#endif
  pthread_sigmask(SIG_SETMASK, &context.uc_sigmask, nullptr);
  siglongjmp(landing, 1);
}

void schedule_tick() {
  const itimerspec once{.it_interval = {}, .it_value = {.tv_sec = 0, .tv_nsec = kTickNanoseconds}};
  if (tick_timer) timer_settime(*tick_timer, 0, &once, nullptr);
}

bool is_in_share(const Member& member) { return member.landing != nullptr; }

/// Null where this thread cannot leave: in OpenMP's part of a parallel region.
sigjmp_buf* landing_of_this_thread() {
  if (!watched.has_team) return is_on_main_thread() ? watched.landing.load() : nullptr;
  const auto* own = std::ranges::find_if(members, [](const Member& member) {
    return is_in_share(member) && pthread_equal(member.thread, pthread_self()) != 0;
  });
  return own == members.end() ? nullptr : own->landing.load();
}

bool waits_for_team() {
  return !is_in_share(members.front()) && std::ranges::any_of(members, is_in_share);
}

void run_python_handlers() {
  watched.is_signalled = false;
  // A handler may call a kernel, and that call is not the one that is watched.
  sigjmp_buf* const landing = watched.landing.exchange(nullptr);
  PyEval_RestoreThread(watched.python);
  const bool has_raised = PyErr_CheckSignals() != 0;
  PyEval_SaveThread();
  watched.landing = landing;
  watched.is_stopping = has_raised;
}

void tick_on_main_thread(bool is_in_code) {
  const bool may_run_python = watched.landing != nullptr && (is_in_code || waits_for_team());
  if (watched.is_signalled && !watched.is_stopping && may_run_python) run_python_handlers();
  if (watched.is_signalled || watched.is_stopping) schedule_tick();
  if (!watched.is_stopping) return;
  for (const Member& member : std::span(members).subspan(1)) {
    if (is_in_share(member)) pthread_kill(member.thread, kTick);
  }
}

bool is_function(const SignalAction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void pass_on(const SignalAction& action, int signal, siginfo_t* info, void* context) {
  if (!is_function(action)) return;
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

void on_tick(int signal, siginfo_t* info, void* opaque) {
  const InterruptibleCode* const code = watched.code;
  if (info->si_code != SI_TIMER && !watched.is_stopping) {
    pass_on(other_tick_action, signal, info, opaque);
    return;
  }
  if (code == nullptr || !(is_on_main_thread() || watched.has_team)) return;
  const int error = errno;
  const auto& context = *static_cast<ucontext_t*>(opaque);
  const bool is_in_code = code->contains(program_counter(context));
  if (is_on_main_thread()) tick_on_main_thread(is_in_code);
  errno = error;
  if (!watched.is_stopping || !is_in_code) return;
  if (sigjmp_buf* const landing = landing_of_this_thread()) jump_from_handler(*landing, context);
}

void take_over_ticks() {
  SignalAction action{};
  if (sigaction(kTick, nullptr, &action) != 0 || action.sa_sigaction == on_tick) return;
  other_tick_action = std::exchange(action, {});
  action.sa_sigaction = on_tick;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(kTick, &action, nullptr);
}

void on_interrupt(int signal, siginfo_t* info, void* context) {
  // A handler that was put over this one, and then under it again, passes the signal back here.
  static std::atomic<bool> is_passing_on = false;
  const bool has_come_back = is_passing_on.exchange(true);
  pass_on(has_come_back ? first_interrupt_action : last_interrupt_action, signal, info, context);
  is_passing_on = has_come_back;
  if (watched.code == nullptr) return;
  const int error = errno;
  watched.is_signalled = true;
  take_over_ticks();
  schedule_tick();
  errno = error;
}

void create_tick_timer() {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kTick;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  if (timer_t timer{}; timer_create(CLOCK_MONOTONIC, &event, &timer) == 0) tick_timer = timer;
}

/// Each `signal.signal` puts Python's handler back, so this is needed again and again.
void listen_for_interrupts() {
  SignalAction action{};
  if (sigaction(SIGINT, nullptr, &action) != 0 || !is_function(action)) return;
  if (!tick_timer) create_tick_timer();
  if (action.sa_sigaction == on_interrupt) return;
  if (!is_function(first_interrupt_action)) first_interrupt_action = action;
  last_interrupt_action = action;
  action.sa_sigaction = on_interrupt;
  action.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
}

/// Equal for calls at the same sizes within a few milliseconds. It takes no system call.
std::uint64_t stamp_of(Shape sizes) {
  constexpr std::uint64_t kPrime = 1'000'000'007;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  auto stamp = (static_cast<std::uint64_t>(now.tv_sec) * kPrime) + now.tv_nsec;
  for (const std::int64_t size : sizes) {
    stamp = (stamp * kPrime) + static_cast<std::uint64_t>(size);
  }
  return stamp;
}

void run_watched(const std::function<void()>& call) {
  sigjmp_buf landing;
  watched.python = PyEval_SaveThread();
  if (sigsetjmp(landing, 0) == 0) {
    watched.landing.store(&landing, std::memory_order_release);
    call();
  }
  watched.landing.store(nullptr, std::memory_order_release);
  PyEval_RestoreThread(watched.python);
}

bool begin_team() {
  if (!is_on_main_thread() || watched.landing == nullptr) return false;
  watched.has_team = true;
  return true;
}

void run_share(int worker, void (*share)(void*), void* arguments) {
  if (worker >= kMostMembers) return share(arguments);
  sigjmp_buf landing;
  if (sigsetjmp(landing, 0) == 0 && !watched.is_stopping) {
    members[worker].thread.store(pthread_self(), std::memory_order_release);
    members[worker].landing.store(&landing, std::memory_order_release);
    share(arguments);
  }
  members[worker].landing.store(nullptr, std::memory_order_release);
}

void end_team() {
  watched.has_team = false;
  if (watched.is_stopping) siglongjmp(*watched.landing, 1);
}

/// The thread that forked is the child's main one. Timers are not inherited.
void forget_other_threads() {
  tick_timer.reset();
  if (is_on_main_thread()) return;
  main_thread = pthread_self();
  watched.code = nullptr;
  watched.landing = nullptr;
  watched.has_team = watched.is_signalled = watched.is_stopping = false;
  for (Member& member : members) {
    member.landing = nullptr;
  }
}

struct Segment {
  std::uintptr_t inside = 0;
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
};

int find_segment(dl_phdr_info* object, std::size_t /*size*/, void* wanted) {
  Segment& segment = *static_cast<Segment*>(wanted);
  for (const auto& header : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const std::uintptr_t start = object->dlpi_addr + header.p_vaddr;
    if (header.p_type != PT_LOAD || segment.inside - start >= header.p_memsz) continue;
    segment = {segment.inside, start, start + header.p_memsz};
    return 1;
  }
  return 0;
}

}  // namespace

const TeamWatcher kTeamWatcher{begin_team, run_share, end_team};

InterruptibleCode::InterruptibleCode(const void* function_in_it) {
  Segment segment{.inside = reinterpret_cast<std::uintptr_t>(function_in_it)};
  dl_iterate_phdr(find_segment, &segment);
  start_ = segment.start;
  end_ = segment.end;
}

void InterruptibleCode::run(Shape sizes, const std::function<void()>& call) const {
  if (!is_on_main_thread() || watched.code != nullptr) {
    const nb::gil_scoped_release unlocked;
    call();
    return;
  }
  const std::uint64_t stamp = stamp_of(sizes);
  if (std::exchange(last_look_, stamp) != stamp) listen_for_interrupts();
  watched.is_signalled.store(false, std::memory_order_release);
  watched.code.store(this, std::memory_order_release);
  // A signal that came just before has started no timer.
  const bool has_raised = PyErr_CheckSignals() != 0;
  if (!has_raised) run_watched(call);
  watched.code.store(nullptr, std::memory_order_release);
  if (!has_raised && !watched.is_stopping) return;
  watched.is_stopping = false;
  throw nb::python_error();
}

void prepare_for_interrupts() {
  // On Linux, that number is the thread's pthread_t.
  main_thread =
      nb::cast<pthread_t>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, forget_other_threads);
}

}  // namespace dojo::python
