#include "property/case.h"

#include <fmt/format.h>

#include "backend/lower/lower.h"
#include "backend/run/compile.h"
#include "core/ir/print.h"
#include "frontend/notation/read.h"
#include "property/schedule.h"
#include "support/process.h"
#include "tune/expert/expert.h"

namespace dojo::property {
namespace {

Target random_target(Random& random) {
  static const std::vector<Target> kTargets = [] {
    std::vector<Target> targets;
    for (const char* name : {"portable", "x86-64", "avx2", "avx512", "host"}) {
      targets.push_back(target_named(name));
    }
    return targets;
  }();
  Target target = random.pick(kTargets);
  if (!runs_on_host(target)) target = kTargets.back();
  target.threads = random.pick({1, 2, 3, 3});
  // With tiny caches the expert blocks and packs even at these sizes.
  if (random.percent(40)) {
    target.l1_bytes = 1 << 10;
    target.l2_bytes = 4 << 10;
    target.l3_bytes = 16 << 10;
  }
  return target;
}

Target random_gpu(Random& random) {
  Target target = target_named(random.percent(8) ? "opencl" : "cuda");
  target.multiprocessors = random.pick({1, 4, 108});
  target.block_threads = 1024;
  target.shared_bytes = 256 << 10;
  return target;
}

/// CUDA runs on its stand-in.
Command compiler_for_gpu(const Target& target) {
  Command command{"gcc", "-O0", "-ffp-contract=off", "-Wall", "-Werror", "-Wl,--no-as-needed"};
  if (target.is(Architecture::OpenCl)) {
    command.emplace_back("-lOpenCL");
  } else {
    command.insert(command.end(), {"-fsanitize=undefined", "-fno-sanitize-recover=all", "-lstdc++",
                                   "-I" DOJO_SOURCE_DIR "/tests/targets/stand_in", "-x", "c++"});
  }
  return command;
}

Command random_compiler(Random& random, const Target& target) {
  if (target.is_gpu()) return compiler_for_gpu(target);
  const int roll = random.below(100);
  const bool is_clang = roll < 6;
  const bool sanitizes = roll < 3 || roll >= 96;
  const bool optimises = roll >= 3 && roll < 23;
  Command command{is_clang ? "clang-19" : "gcc"};
  // The same source must also work without OpenMP.
  if (!is_clang || sanitizes) command.emplace_back("-fopenmp");
  command.insert(command.end(), {"-std=c11", optimises ? "-O2" : "-O0", "-ffp-contract=off",
                                 "-fno-math-errno", "-Wall", "-Werror"});
  // Forced inlining only makes unoptimised code slow to compile.
  if (!optimises) command.emplace_back("-Dalways_inline=unused");
  if (sanitizes) {
    command.insert(command.end(),
                   {"-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-DSANITIZED"});
  }
  std::ranges::copy(flags_for(target), std::back_inserter(command));
  return command;
}

/// At these sizes no loop would be thought worth its threads.
void force_threads(code::Statements& statements) {
  for (code::Statement& statement : statements) {
    if (auto* branch = std::get_if<code::Branch>(&statement.value)) {
      force_threads(branch->then_block);
      force_threads(branch->else_block);
    } else if (auto* loop = std::get_if<code::For>(&statement.value)) {
      force_threads(loop->body);
      if (!loop->threading) continue;
      loop->threading->worthwhile =
          std::make_shared<code::ValueNode>(code::ValueNode{{Type::Bool}, Constant{.integer = 1}});
    }
  }
}

void make_some_inputs_constant(Program& program, Random& random) {
  for (Parameter& parameter : program.parameters) {
    const std::vector<Index>& shape = parameter.buffer.shape;
    const bool is_fixed = std::ranges::all_of(
        shape, [](const Index& extent) { return extent.as_constant().has_value(); });
    parameter.is_constant =
        parameter.role == Role::Input && !shape.empty() && is_fixed && random.percent(70);
  }
}

Fault round_trip(const Program& program) {
  const Program reread = read_program(to_text(program));
  if (reread == program) return std::nullopt;
  return "the program reads back as another:\n" + to_text(reread);
}

}  // namespace

Case::Case(std::uint64_t seed, Hardware hardware)
    : seed_(seed),
      random_(~seed),
      kernel_(random_kernel(seed, hardware == Hardware::Cpu)),
      target_(hardware == Hardware::Gpu ? random_gpu(random_) : random_target(random_)),
      compiler_(random_compiler(random_, target_)),
      is_by_expert_(random_.percent(target_.is_gpu() ? 40 : 20)),
      always_threads_(random_.percent(80)) {}

Fault Case::prepare() {
  try {
    source_ = read_program(kernel_.source);
    source_.strict = random_.percent(12);
    if (!target_.is_gpu() && random_.percent(40)) make_some_inputs_constant(source_, random_);
    oracle_.emplace(kernel_, source_, seed_);
    choose_schedule();
  } catch (const std::exception& error) {
    return error.what();
  }
  return translate();
}

void Case::choose_schedule() {
  if (!is_by_expert_) return play_randomly(source_, hardware_of(target_), random_, schedule_);
  Sizes typical;
  for (const std::string& size : source_.all_sizes()) {
    if (random_.percent(70)) typical[size] = random_.pick({1, 3, 17, 64, 200, 1024, 5000});
  }
  Plan optimised = play_expert(source_, target_, typical);
  // As a search would vary it.
  Choices choices;
  while (!optimised.decisions.empty() && random_.percent(60)) {
    const Decision decision = random_.pick(optimised.decisions);
    choices[decision.key] = random_.pick(decision.alternatives).value;
    optimised = play_expert(source_, target_, typical, choices);
  }
  schedule_ = optimised.schedule;
  if (open_all(replay(source_, schedule_)) != optimised.program) {
    fail("the expert's schedule does not lead to its program");
  }
}

Fault Case::translate() {
  try {
    optimised_ = {};
    optimised_ = replay(source_, schedule_);
    if (Fault fault = round_trip(optimised_)) return fault;
    optimised_ = open_all(optimised_);
    code::Function function = lower(optimised_, target_);
    if (always_threads_) force_threads(function.body);
    code_ = emit_c(function, target_, job().name);
  } catch (const std::exception& error) {
    return error.what();
  }
  return std::nullopt;
}

Job Case::job() const {
  return {fmt::format("case{}", seed_), code_, &source_, oracle_ ? &*oracle_ : nullptr,
          static_cast<int>(seed_ % 3)};
}

/// A schedule that cannot be played has no fault.
Fault Case::fault_with(const Schedule& schedule) {
  try {
    replay(source_, schedule);
  } catch (const Refusal&) {
    return std::nullopt;
  } catch (const std::exception& error) {
    return error.what();
  }
  schedule_ = schedule;
  if (Fault fault = translate()) return fault;
  if (const Fault fault = oracle_->judge(optimised_)) return "even when interpreted, " + *fault;
  return run_batch(compiler_, {job()}).front();
}

std::string Case::explain(std::string fault) {
  Schedule shortest = schedule_;
  for (std::size_t i = shortest.size(); i-- > 0;) {
    Schedule shorter = shortest;
    shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(i));
    if (const Fault found = fault_with(shorter)) {
      shortest = shorter;
      fault = *found;
    }
  }
  if (oracle_) fault = fault_with(shortest).value_or(fault);

  std::string moves;
  for (const Move& move : shortest) {
    moves += to_text(move) + "\n";
  }
  return fmt::format(
      "seed {}: {}\n\n{}\n{}moves{}:\n{}\noptimised:\n{}\ntarget {}, {} threads: {}\n", seed_,
      fault, kernel_.source, source_.strict ? "strict " : "", is_by_expert_ ? " of the expert" : "",
      moves, to_text(optimised_), target_.name, target_.threads, fmt::join(compiler_, " "));
}

}  // namespace dojo::property
