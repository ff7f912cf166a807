#include "backend/emit/names.h"

#include <dlfcn.h>

#include <algorithm>
#include <initializer_list>
#include <regex>

#include "backend/emit/shape.h"
#include "backend/emit/text.h"

namespace dojo::emit {
namespace {

constexpr std::string_view kKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default defined delete do double dynamic_cast else enum explicit"
    " export extern false float for friend goto if inline int long mutable namespace new noexcept"
    " not not_eq nullptr operator or or_eq private protected public register reinterpret_cast"
    " requires restrict return short signed sizeof static static_assert static_cast struct switch"
    " template this thread_local throw true try typedef typeid typename typeof typeof_unqual union"
    " unsigned using virtual void volatile wchar_t while xor xor_eq ";

/// Macros without arguments, and what the emitted functions themselves refer to.
constexpr std::string_view kPredefined =
    " B0 I L_ctermid L_tmpnam P_tmpdir complex errno h_addr h_errno i386 imaginary linux"
    " math_errhandling noreturn sa_handler sa_sigaction sched_priority si_addr si_pid si_status"
    " si_uid si_value st_atime st_ctime st_mtime stderr stdin stdout unix"
    " free malloc size_t uintptr_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t ";

/// What the C library declares without exporting it, and the headers that emitted code includes.
constexpr std::string_view kUnexported =
    " BUFSIZ EOF FILE HUGE_VAL INFINITY NAN NULL _edata _end _fini _init _start alloca assert"
    " at_quick_exit atexit atomic_load fd_set features fpclassify isfinite isgreater "
    "isgreaterequal isless"
    " islessequal islessgreater isnormal isunordered main offsetof omp pow10 pthread sched signbit"
    " std stdbool stddef stdint stdlib u_char u_int u_long u_short uint ulong ushort va_arg va_copy"
    " va_end va_list va_start ptrdiff_t ssize_t intptr_t uint64_t intmax_t uintmax_t max_align_t"
    " clock_t div_t id_t key_t mode_t off_t pid_t time_t blkcnt_t blksize_t caddr_t clockid_t"
    " cpu_set_t daddr_t dev_t fd_mask fsblkcnt_t fsfilcnt_t fsid_t gid_t ino_t ldiv_t lldiv_t "
    "locale_t"
    " loff_t nlink_t quad_t register_t sigset_t suseconds_t timer_t uid_t BYTE_ORDER CLOCKS_PER_SEC"
    " MB_CUR_MAX NFDBITS RAND_MAX SIZE_MAX TIMER_ABSTIME TIME_UTC ";

/// Whole families of such names.
constexpr const char* kUnexportedFamilies =
    "(CLOCK|EXIT|FD|PTHREAD|SCHED)_[A-Z_]+|(BIG|LITTLE|PDP)_ENDIAN|"
    "(U?INT[A-Z0-9_]+|PTRDIFF|SIG_ATOMIC|WCHAR|WINT)_(C|MAX|MIN)|"
    "W(IF)?(CONTINUED|EXITED|SIGNALED|STOPPED)|W(EXITSTATUS|NOHANG|NOWAIT|STOPSIG|TERMSIG|UNTRACED)"
    "|"
    "(u?int_(fast|least)|u_int)[0-9]+_t|u_quad_t|[bl]e[0-9]+toh|hto[bl]e[0-9]+|"
    "(omp|GOMP|kmp|pthread)_.*";

bool is_listed(std::string_view name, std::string_view list) {
  return list.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

bool is_lower(char character) { return character >= 'a' && character <= 'z'; }
bool is_upper(char character) { return character >= 'A' && character <= 'Z'; }

bool starts_with_letter(std::string_view name) {
  return !name.empty() && (is_lower(name.front()) || is_upper(name.front()));
}

bool has_other_meaning(std::string_view name) {
  return is_listed(name, kKeywords) || is_listed(name, kPredefined) || Shape::named(name);
}

/// Headers define too many names like EOF and M_PIf to list.
bool looks_like_macro(std::string_view name) {
  if (name.size() < 3 || name.ends_with('_')) return false;
  return starts_with_any(name, {"M_", "PRI", "SCN", "cuda", "cl_"}) ||
         (std::ranges::none_of(name, is_lower) && std::ranges::count_if(name, is_upper) > 1);
}

/// libm depends on libc, so a search of one covers both.
bool c_library_exports(const std::string& name) {
  static void* const kLibm = dlopen("libm.so.6", RTLD_LAZY);
  return dlsym(kLibm != nullptr ? kLibm : RTLD_DEFAULT, name.c_str()) != nullptr;
}

std::optional<std::string_view> objection_to(const std::string& name) {
  const std::string_view unprefixed = std::string_view(name).substr(name.starts_with('_') ? 1 : 0);
  if (!starts_with_letter(unprefixed) || !std::ranges::all_of(name, is_identifier_character)) {
    return "a C name has only ASCII letters, digits and underscores, and starts with a letter";
  }
  if (is_listed(name, kKeywords) || (name.front() == '_' && is_upper(name[1]))) {
    return "C or C++ reserves that name";
  }
  if (Shape::named(name) || name.starts_with("DOJO_")) return "the generated code uses that name";
  static const std::regex kFamilies(kUnexportedFamilies);
  if (has_other_meaning(name) || is_listed(name, kUnexported) || c_library_exports(name) ||
      std::regex_match(name, kFamilies)) {
    return "the C library has that name";
  }
  return std::nullopt;
}

std::optional<std::string_view> objection_to_model(const std::string& name) {
  for (const char* suffix : {"", "_load", "_free", "_run"}) {
    if (const auto objection = objection_to(name + suffix)) return objection;
  }
  return std::nullopt;
}

std::string spelled_in_ascii(std::string_view name) {
  std::string result;
  while (!name.empty()) {
    const char32_t point = take_code_point(name);
    if (point >= 0x80) {
      result += fmt::format("u{:04x}", static_cast<std::uint32_t>(point));
    } else if (point != '_' && is_identifier_character(static_cast<char>(point))) {
      result += static_cast<char>(point);
    } else if (!result.ends_with('_')) {
      result += '_';
    }
  }
  return result;
}

}  // namespace

void check_library_name(const std::string& name) {
  if (const auto objection = objection_to(name)) refuse_library_name(name, *objection);
}

void check_model_name(const std::string& name) {
  if (const auto objection = objection_to_model(name)) refuse_library_name(name, *objection);
}

std::string model_name_like(const std::string& identifier) {
  return objection_to_model(identifier) ? "model_" + identifier : identifier;
}

bool is_system_macro(std::string_view constant) {
  return is_listed(constant, " EFF_ONLY_OK EX_OK F_OK R_OK W_OK X_OK ");
}

void refuse_library_name(const std::string& name, std::string_view reason) {
  fail("cannot call the library '{}': {}; choose another with --name", name, reason);
}

std::string Identifiers::fresh(std::string_view name) {
  std::string stem = spelled_in_ascii(name);
  if (starts_with_any(stem, {"dojo_", "DOJO_", "omp_"})) stem.insert(0, "_");
  if (!starts_with_letter(stem)) stem.insert(0, "v");
  if (has_other_meaning(stem) || looks_like_macro(stem) || (marks_all_ && !stem.ends_with('_')))
    stem += '_';
  std::string identifier = stem;
  for (int number = 2; !reserve(identifier); ++number) {
    identifier = fmt::format("{}{}v{}", stem, stem.ends_with('_') ? "" : "_", number);
  }
  return identifier;
}

const std::string& Identifiers::remembered(const std::string& name,
                                           std::map<std::string, std::string>& known) {
  const auto [entry, is_new] = known.try_emplace(name);
  if (is_new) entry->second = fresh(name);
  return entry->second;
}

}  // namespace dojo::emit
