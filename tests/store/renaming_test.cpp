// Every benchmark kernel, under names chosen to confuse.
#include <algorithm>
#include <cctype>
#include <random>

#include "core/ir/traverse.h"
#include "store/tasks.h"
#include "tune/store/translate.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;
using Renaming = std::function<Words(Words)>;

/// Renames words of the text, so that the reader too meets the new names. `sum[` stays.
std::string renamed(const std::string& text, const Renaming& renaming) {
  Words names;
  for (const std::string& name : names_of(read_program(text))) {
    names.push_back(name);
  }
  const Words others = renaming(names);
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  std::string result;
  for (auto start = text.begin(); start != text.end();) {
    const auto end = is_letter(*start) ? std::find_if_not(start, text.end(), is_letter) : start + 1;
    const auto known = std::ranges::find(names, std::string(start, end));
    result += known == names.end() ? std::string(start, end) : others[known - names.begin()];
    start = end;
  }
  return result;
}

Words reversed(Words names) {
  std::ranges::reverse(names);
  return names;
}

Words rotated(Words names) {
  std::ranges::rotate(names, names.begin() + 1);
  return names;
}

/// The words from which moves make names, and those names' own suffixes.
Words like_derived_names(const Words& names) {
  Words others;
  for (const std::string suffix : {"", "_2", "_3", "_4"}) {
    for (const char* word : {"outer", "inner", "packed", "pack", "fill", "local", "partial", "d"}) {
      others.push_back(word + suffix);
    }
  }
  others.resize(names.size());
  std::ranges::shuffle(others, std::mt19937(names.size()));
  return others;
}

Program with_some_sizes_fixed(const Program& kernel, bool fixes) {
  Sizes sizes;
  for (const std::string& size : fixes ? kernel.all_sizes() : Words{}) {
    sizes[size] = 70 - (6 * std::ssize(sizes));
  }
  try {
    return fix_sizes(kernel, sizes);
  } catch (const Error&) {  // The kernel cannot take those.
    return kernel;
  }
}

void expect_translation(const Program& from, const Schedule& schedule, const Program& to) {
  const Measurement translated = store::translate({.schedule = schedule}, from, to);
  EXPECT_EQ(fingerprint(replay(to, translated.schedule)), fingerprint(replay(from, schedule)));
}

TEST(Renaming, EveryExpertScheduleTranslates) {
  Target target = target_named("avx512");
  target.threads = 2;
  const std::vector<Renaming> renamings{reversed, rotated, like_derived_names};
  int kernels = 0;
  for (const char* folder : {DOJO_SOURCE_DIR "/bench/suite", DOJO_SOURCE_DIR "/bench/wider",
                             DOJO_SOURCE_DIR "/bench/extra"}) {
    for (const auto& entry : fs::directory_iterator(folder)) {
      if (entry.path().extension() != ".dojo") continue;
      const std::string text = read_file(entry.path());
      for (const bool fixes : {false, true}) {
        const Program program = with_some_sizes_fixed(read_program(text), fixes);
        const Schedule schedule = play_expert(program, target).schedule;
        for (const Renaming& renaming : renamings) {
          const std::string other = renamed(text, renaming);
          SCOPED_TRACE(other);
          const Program twin = with_some_sizes_fixed(read_program(other), fixes);
          ASSERT_EQ(fingerprint(twin), fingerprint(program));
          EXPECT_NO_THROW(expect_translation(program, schedule, twin));
        }
      }
      ++kernels;
    }
  }
  EXPECT_GE(kernels, 30);
}

TEST(Renaming, MovesOfEveryOfferedKindTranslate) {
  std::mt19937 random(1);
  for (const char* name : {"attention", "conv", "jacobi", "layernorm", "swiglu", "trisolve"}) {
    const std::string text =
        read_file(fmt::format("{}/bench/suite/{}.dojo", DOJO_SOURCE_DIR, name));
    // A proof about an open divisor may run into the solver's limit under one naming only.
    const bool fixes = std::string_view(name) == "conv";
    const Program program = with_some_sizes_fixed(read_program(text), fixes);
    Optimised walk{program};
    for (int attempt = 0; attempt < 100 && walk.schedule.size() < 20; ++attempt) {
      const std::vector<Move> offered = candidate_moves(walk.program);
      const Move& move = offered[random() % offered.size()];
      try {
        walk.program = play(walk.program, move).program;
        walk.schedule.push_back(move);
      } catch (const Refusal&) {
        continue;
      }
    }
    SCOPED_TRACE(name);
    EXPECT_GE(walk.schedule.size(), 5);
    const Program twin = read_program(renamed(text, like_derived_names));
    expect_translation(program, walk.schedule, with_some_sizes_fixed(twin, fixes));
  }
}

TEST(Renaming, OneWordMayBecomeSeveral) {
  const Program from = read_program(
      "kernel f(x: f32[N, M]) -> y: f32[N]:\n"
      "    t[i] = sum[j](x[i, j])\n"
      "    y[i] = max[j](x[i, j] - t[i])\n");
  const Program to = read_program(
      "kernel g(x: f32[N, M]) -> y: f32[N]:\n"
      "    sum[p] = sum[q](x[p, q]) as first\n"
      "    y[q] = max[p](x[q, p] - sum[q])\n");
  const Schedule schedule = moves({"open y j 4", "open t j 8", "pad t 0 1"});
  EXPECT_EQ(store::translate({.schedule = schedule}, from, to).schedule,
            moves({"open y p 4", "open first q 8", "pad sum 0 1"}));
}

TEST(Renaming, TranslatedChoicesLeadTheExpertToTheSameProgram) {
  const Task task = task_for(kMatmul, {{"M", 256}, {"K", 256}, {"N", 256}});
  const Program from = fix_sizes(task.kernel, task.fixed);
  const Program to = fix_sizes(read_program(kRenamedMatmul), task.fixed);
  const Plan by_rule = play_expert(from, task.target);
  Choices choices;
  for (const Decision& decision : by_rule.decisions) {
    choices[decision.key] = decision.alternatives.back().value;
  }
  const Plan plan = play_expert(from, task.target, {}, choices);
  ASSERT_NE(fingerprint(plan.program), fingerprint(by_rule.program));
  const Choices translated = store::translate({choices, plan.schedule}, from, to).choices;
  EXPECT_EQ(fingerprint(play_expert(to, task.target, {}, translated).program),
            fingerprint(plan.program));
}

}  // namespace
}  // namespace dojo
