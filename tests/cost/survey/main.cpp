// Holds the cost model against the clock: see docs/tuning.md.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <random>
#include <span>

#include "backend/lower/lower.h"
#include "backend/run/check.h"
#include "backend/run/compile.h"
#include "backend/run/timing.h"
#include "core/ir/print.h"
#include "core/target/file.h"
#include "driver/build/targets.h"
#include "frontend/notation/read.h"
#include "support/files.h"
#include "tune/cost/cost.h"
#include "tune/expert/expert.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

constexpr int kCandidates = 24;
constexpr int kAttempts = 400;

Target one_core() {
  Target target = target_with_known_costs("host");
  target.threads = 1;
  return target;
}

template <class T>
const T& any_of(const std::vector<T>& items, std::mt19937& random) {
  return items[random() % items.size()];
}

/// The expert's program after one or two other choices, or after one random move.
Program vary(const Program& kernel, const Plan& plan, std::mt19937& random) {
  if (plan.decisions.empty() || random() % 2 == 0) {
    return play(plan.program, any_of(candidate_moves(plan.program), random)).program;
  }
  Choices choices;
  for (auto left = 1 + (random() % 2); left > 0; --left) {
    const Decision& decision = any_of(plan.decisions, random);
    choices[decision.key] = any_of(decision.alternatives, random).value;
  }
  return play_expert(kernel, one_core(), {}, choices).program;
}

fs::path file_of(const fs::path& directory, int candidate, const char* extension) {
  return directory / fmt::format("{}.{}", candidate, extension);
}

void sample(const fs::path& directory, const Program& kernel) {
  make_directories(directory);
  const Plan plan = play_expert(kernel, one_core());
  std::mt19937 random(1);  // NOLINT(cert-msc*, *-random-generator-seed): the sample must repeat.
  std::vector<Program> seen;
  for (int attempt = 0; attempt < kAttempts && seen.size() < kCandidates; ++attempt) {
    try {
      const Program program = seen.empty() ? plan.program : vary(kernel, plan, random);
      if (std::ranges::count(seen, program) > 0) continue;
      const CSource source = emit_c(lower(program, one_core()), one_core(), "kernel");
      const Binary binary = compile_c(find_compiler(), source, "kernel", one_core());
      const auto number = static_cast<int>(seen.size());
      write_file(file_of(directory, number, "so"), binary.bytes);
      write_file(file_of(directory, number, "dojo"), to_text(program));
      seen.push_back(program);
    } catch (const Error&) {
      continue;  // Most random moves are refused.
    }
  }
}

std::vector<Program> candidates_in(const fs::path& directory) {
  std::vector<Program> programs;
  for (int number = 0; fs::exists(file_of(directory, number, "dojo")); ++number) {
    programs.push_back(read_program(read_file(file_of(directory, number, "dojo"))));
  }
  if (programs.empty()) fail("{} holds no candidates", directory.string());
  return programs;
}

void time_candidates(const fs::path& directory) {
  const std::vector<Program> programs = candidates_in(directory);
  const Arguments arguments = make_arguments(programs.front(), {});
  std::vector<Library> libraries;
  libraries.reserve(programs.size());
  std::vector<TimedTask> tasks;
  for (const Program& program : programs) {
    const fs::path file = file_of(directory, static_cast<int>(libraries.size()), "so");
    tasks.push_back({BoundCall(libraries.emplace_back(file, "kernel", program), arguments)});
  }
  int number = 0;
  for (const Timing& timing : time_interleaved(tasks, 0.08)) {
    write_file(file_of(directory, number++, "seconds"), fmt::format("{}", timing.best));
  }
}

/// Equal values share the mean of their ranks.
std::vector<double> ranks_of(const std::vector<double>& values) {
  std::vector<double> ranks;
  for (const double value : values) {
    const auto below = std::ranges::count_if(values, [&](double other) { return other < value; });
    const auto equal = std::ranges::count(values, value);
    ranks.push_back(static_cast<double>(below) + (static_cast<double>(equal - 1) / 2));
  }
  return ranks;
}

double rank_correlation(const std::vector<double>& a, const std::vector<double>& b) {
  const double mean = static_cast<double>(a.size() - 1) / 2;
  const auto covariance = [&](const std::vector<double>& x, const std::vector<double>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0) -
           (static_cast<double>(x.size()) * mean * mean);
  };
  const std::vector<double> x = ranks_of(a);
  const std::vector<double> y = ranks_of(b);
  return covariance(x, y) / std::sqrt(covariance(x, x) * covariance(y, y));
}

struct Sample {
  std::string name;
  std::vector<Program> programs;
  std::vector<double> seconds;
};

/// A kernel with fewer candidates says little.
std::vector<Sample> samples_in(std::span<const std::string> directories) {
  constexpr std::size_t kFewestCandidates = 8;
  std::vector<Sample> samples;
  for (const fs::path directory : directories) {
    Sample sample{directory.filename(), candidates_in(directory)};
    for (int number = 0; number < std::ssize(sample.programs); ++number) {
      sample.seconds.push_back(std::stod(read_file(file_of(directory, number, "seconds"))));
    }
    if (sample.programs.size() >= kFewestCandidates) samples.push_back(std::move(sample));
  }
  return samples;
}

double score_of(const Sample& sample, const Target& target) {
  std::vector<double> predicted;
  predicted.reserve(sample.programs.size());
  for (const Program& program : sample.programs) {
    predicted.push_back(predict_cycles(program, {}, target));
  }
  const double correlation = rank_correlation(predicted, sample.seconds);
  return std::isnan(correlation) ? 0 : correlation;
}

double mean_score(const std::vector<Sample>& samples, const Target& target) {
  double total = 0;
  for (const Sample& sample : samples) {
    total += score_of(sample, target);
  }
  return total / static_cast<double>(samples.size());
}

void score(const std::vector<Sample>& samples) {
  const Target target = one_core();
  for (const Sample& sample : samples) {
    fmt::print("| {} | {} | {:.2f} |\n", sample.name, sample.programs.size(),
               score_of(sample, target));
  }
  fmt::print("Mean rank correlation, over {} kernels: {:.3f}\n", samples.size(),
             mean_score(samples, target));
}

/// Coordinate descent on the costs that no probe measures. A step must gain more than noise would.
void fit(const std::vector<Sample>& samples) {
  constexpr double kLeastGain = 0.003;
  Target target = one_core();
  double best = mean_score(samples, target);
  for (const double factor : {2.0, 0.5, 2.0, 0.5, 1.5, 1 / 1.5}) {
    for (const auto cost : {&Costs::l3_row, &Costs::memory_row, &Costs::written_line,
                            &Costs::unhidden_fetch, &Costs::control, &Costs::look_ahead}) {
      Target trial = target;
      trial.costs.*cost *= factor;
      const double reached = mean_score(samples, trial);
      if (reached < best + kLeastGain) continue;
      best = reached;
      target = trial;
    }
  }
  fmt::print("{}Mean rank correlation, as fitted: {:.3f}\n", to_target_file(target), best);
}

void survey(const std::vector<std::string>& words) {
  if (words.size() >= 3 && words[0] == "sample") {
    Sizes sizes;
    for (std::size_t at = 3; at < words.size(); ++at) {
      const std::size_t equals = words[at].find('=');
      sizes[words[at].substr(0, equals)] = std::stoll(words[at].substr(equals + 1));
    }
    sample(words[1], fix_sizes(read_program(read_file(words[2]), words[2]), sizes));
  } else if (words.size() == 2 && words[0] == "time") {
    time_candidates(words[1]);
  } else if (words.size() >= 2 && (words[0] == "score" || words[0] == "fit")) {
    (words[0] == "fit" ? fit : score)(samples_in(std::span(words).subspan(1)));
  } else {
    fail("usage: cost_survey sample DIR FILE SIZE=VALUE... | time DIR | score DIR... | fit DIR...");
  }
}

}  // namespace
}  // namespace dojo

int main(int count, char** words) {
  try {
    dojo::survey({words + 1, words + count});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
