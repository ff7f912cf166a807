#include "property/batch.h"

#include <algorithm>
#include <cctype>

#include "support/files.h"
#include "support/process.h"

namespace dojo::property {
namespace {

constexpr std::size_t kMostMessageBytes = 3000;

std::string failure_text(const std::string& what, const ProcessResult& result) {
  return fmt::format("{} {}:\n{}", what,
                     result.timed_out ? "timed out" : fmt::format("ended with {}", result.status),
                     result.errors.substr(0, kMostMessageBytes));
}

std::vector<Array> arrays_in_order(const Program& program, const Arguments& arguments) {
  std::vector<Array> arrays;
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role != Role::Size) arrays.push_back(arguments.arrays.at(parameter.buffer.name));
  }
  return arrays;
}

/// In the form that harness.c reads.
std::string input_of(const Job& job, const std::vector<Arguments>& calls) {
  std::string bytes;
  const auto add_count = [&](auto number) {
    const auto count = static_cast<std::int64_t>(number);
    bytes.append(reinterpret_cast<const char*>(&count), sizeof count);
  };
  add_count(job.turn);
  add_count(calls.size());
  for (const Arguments& call : calls) {
    add_count(call.sizes.size());
    for (const std::string& size : job.program->all_sizes()) {
      add_count(call.sizes.at(size));
    }
    add_count(call.arrays.size());
    for (const Array& array : arrays_in_order(*job.program, call)) {
      add_count(array.bytes());
      bytes.append(reinterpret_cast<const char*>(array.data()), array.bytes());
    }
  }
  return bytes;
}

Fault run_job(const std::filesystem::path& directory, std::size_t number, const Job& job) {
  const std::vector<Arguments> calls = job.oracle->calls();
  std::vector<Arguments> all_calls = calls;
  if (const auto& bad_call = job.oracle->bad_call()) all_calls.push_back(*bad_call);
  write_file(directory / "input", input_of(job, all_calls));
  const ProcessResult result =
      run_process({(directory / "harness").string(), std::to_string(number), "input", "output"},
                  {.time_limit = std::chrono::minutes(1),
                   .environment = {"OMP_NUM_THREADS=3", "OMP_WAIT_POLICY=passive",
                                   "ASAN_OPTIONS=detect_leaks=0"},
                   .directory = directory});
  if (!result.succeeded()) return failure_text("the kernel", result);
  InputFile output(directory / "output");
  for (const Arguments& call : calls) {
    int code = -1;
    output.read(&code, sizeof code);
    if (code != 0) return fmt::format("a call returned the error code {}", code);
    for (const Array& array : arrays_in_order(*job.program, call)) {
      if (output.read(array.data(), array.bytes()) != array.bytes())
        return "the output is cut short";
    }
  }
  return job.oracle->judge(calls);
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// A helper, a macro or a vector type, which two kernels may define in different ways.
bool is_private_name(std::string_view word) {
  const std::string_view element = word.substr(0, word.rfind('x'));
  return word.starts_with("dojo_") || (word.starts_with("DOJO_") && word != "DOJO_PACKED_CALL") ||
         (element != word && (type_named(element) || element == "u64"));
}

/// The source, fit to share a file with others. That saves a third of the compiler's time.
std::string with_own_names(const Job& job) {
  const std::string& source = job.code.source;
  std::string text;
  for (auto start = source.begin(); start != source.end();) {
    const auto end = std::max(std::find_if_not(start, source.end(), is_word_character), start + 1);
    if (is_private_name({start, end})) text += job.name + "_";
    text.append(start, end);
    start = end;
  }
  return text;
}

ProcessResult build(const std::filesystem::path& directory, Command command,
                    const std::vector<Job>& jobs) {
  std::string list = "#define KERNELS(X)";
  std::string sources;
  for (const Job& job : jobs) {
    write_file(directory / (job.name + ".h"), job.code.header);
    sources += jobs.size() == 1 ? job.code.source : with_own_names(job);
    list += " X(" + job.name + ")";
  }
  write_file(directory / "kernels.h", list + "\n");
  write_file(directory / "kernels.c", sources);
  command.insert(command.end(),
                 {"kernels.c", "-x", "c", DOJO_SOURCE_DIR "/tests/property/harness.c", "-I.",
                  "-pipe", "-DDOJO_PACKED_CALL", "-o", "harness", "-lm"});
  return run_process(command, {.time_limit = std::chrono::minutes(10), .directory = directory});
}

}  // namespace

std::vector<Fault> run_batch(const Command& compiler, const std::vector<Job>& jobs) {
  const TemporaryDirectory directory;
  const ProcessResult built = build(directory.path(), compiler, jobs);
  std::vector<Fault> faults;
  faults.reserve(jobs.size());
  for (const Job& job : jobs) {
    if (built.succeeded()) {
      faults.push_back(run_job(directory.path(), faults.size(), job));
    } else if (jobs.size() == 1) {
      faults.emplace_back(failure_text("the C compiler", built));
    } else {
      faults.push_back(run_batch(compiler, {job}).front());
    }
  }
  return faults;
}

}  // namespace dojo::property
