#include "apps/scaling/command.h"

#include <algorithm>
#include <chrono>
#include <fstream>

#include "apps/scaling/read/numbers.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words words_in(const std::string& command) {
  Words words;
  bool is_in_word = false;
  char quote = 0;
  for (const char character : command) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(character)) != 0) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (character == quote || (quote == 0 && (character == '\'' || character == '"'))) {
      quote = quote == 0 ? character : '\0';
    } else {
      words.back() += character;
    }
  }
  if (quote != 0) fail("the command has a {} that is not closed", quote);
  if (words.empty()) fail("the command is empty");
  return words;
}

Words with_values(Words words, const Words& names, const Point& point) {
  for (std::size_t parameter = 0; parameter < names.size(); ++parameter) {
    const std::string mark = "{" + names[parameter] + "}";
    const std::string value = fmt::format("{}", point[parameter]);
    for (std::string& word : words) {
      for (std::size_t at = 0; (at = word.find(mark, at)) != std::string::npos;
           at += value.size()) {
        word.replace(at, mark.size(), value);
      }
    }
  }
  return words;
}

ProcessResult run_under(Words tool, const Words& command) {
  tool.insert(tool.end(), command.begin(), command.end());
  return run_process(tool, {.time_limit = std::chrono::days(7)});
}

std::optional<double> count_with_perf(const Words& command) {
  const TemporaryDirectory directory;
  const fs::path file = directory.path() / "counts";
  if (!run_under({"perf", "stat", "-x", ";", "-e", "instructions:u", "-o", file, "--"}, command)
           .succeeded())
    return std::nullopt;
  // A processor with two kinds of cores has a line for each.
  double total = 0;
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("instructions") != std::string::npos)
      total += plain_number(line.substr(0, line.find(';'))).value_or(0);
  }
  return total > 0 ? std::optional(total) : std::nullopt;
}

std::optional<double> count_with_valgrind(const Words& command) {
  const TemporaryDirectory directory;
  const Words tool{"valgrind",
                   "--tool=cachegrind",
                   "--cache-sim=no",
                   "--trace-children=yes",
                   "--cachegrind-out-file=" + (directory.path() / "%p").string(),
                   "--"};
  if (!run_under(tool, command).succeeded()) return std::nullopt;
  double total = 0;
  for (const fs::directory_entry& process : fs::directory_iterator(directory.path())) {
    std::ifstream lines(process.path());
    for (std::string line; std::getline(lines, line);) {
      const Words words = line.starts_with("summary:") ? words_of(line) : Words{};
      if (words.size() > 1) total += plain_number(words[1]).value_or(0);
    }
  }
  return total > 0 ? std::optional(total) : std::nullopt;
}

class CommandRunner {
 public:
  explicit CommandRunner(const CommandPlan& plan) : plan_(plan), words_(words_in(plan.command)) {
    experiment_.source = printable(plan.command);
    experiment_.parameters = names_of(plan.variations);
    points_ = points_to_measure(plan.variations);
    for (const std::string& name : experiment_.parameters) {
      if (plan.command.find("{" + name + "}") == std::string::npos)
        fail("the command has no {{{}}}, so varying it would change nothing", name);
    }
  }

  Experiment run(Words& warnings) {
    // This run fills the caches of files, and is not timed.
    seconds_at(points_.front());
    // Each round goes through all the points, so that a slow spell does not fall on one.
    for (int round = 1; round <= plan_.repeats; ++round) {
      plan_.tell(
          fmt::format("timing {} points, round {} of {}", points_.size(), round, plan_.repeats));
      for (const Point& point : points_) {
        experiment_.add(experiment_.source, "time", point, seconds_at(point));
      }
    }
    if (!plan_.counts || count_with("perf", count_with_perf) ||
        count_with("valgrind", count_with_valgrind))
      return experiment_;
    warnings.emplace_back(find_program("valgrind")
                              ? "neither perf nor valgrind could count the command's instructions, "
                                "so the timings give the shape"
                              : "perf cannot count instructions here, so the timings give the "
                                "shape (on Debian: apt install valgrind)");
    return experiment_;
  }

 private:
  double seconds_at(const Point& point) const {
    const auto start = std::chrono::steady_clock::now();
    const ProcessResult result = run_under({}, with_values(words_, experiment_.parameters, point));
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (result.succeeded()) return taken.count();
    const std::string said = result.errors.substr(0, result.errors.find('\n'));
    fail("the command ended with status {} at {}{}", result.status,
         point_text(experiment_.parameters, point), said.empty() ? "" : ": " + printable(said));
  }

  bool count_with(const std::string& tool, std::optional<double> (*count)(const Words&)) {
    if (!find_program(tool) || (tool == "perf" && !count({"true"}))) return false;
    plan_.tell("counting instructions with " + tool);
    std::vector<double> counts;
    for (const Point& point : points_) {
      const std::optional<double> found = count(with_values(words_, experiment_.parameters, point));
      if (!found) return false;
      counts.push_back(*found);
    }
    for (std::size_t number = 0; number < points_.size(); ++number) {
      experiment_.add(experiment_.source, kInstructions, points_[number], counts[number]);
    }
    return true;
  }

  const CommandPlan& plan_;
  Words words_;
  std::vector<Point> points_;
  Experiment experiment_;
};

}  // namespace

Experiment measure_command(const CommandPlan& plan, std::vector<std::string>& warnings) {
  return CommandRunner(plan).run(warnings);
}

}  // namespace dojo::scaling
