#include "driver/tune/learning.h"

#include "driver/bench/bench.h"
#include "driver/build/pipeline.h"
#include "driver/tune/strategy.h"
#include "frontend/notation/read.h"
#include "tune/learn/lessons.h"
#include "tune/store/archive.h"

namespace dojo {
namespace {

search::Problem stored_problem(const store::Results& results, Target target) {
  const store::Spelling& spelling = results.spelling;
  target.threads = static_cast<int>(results.platform.threads);
  search::Problem problem{fix_sizes(read_program(spelling.kernel, "kernel"), spelling.fixed),
                          target, spelling.typical};
  problem.sizes = complete_sizes(problem.program, spelling.typical);
  return problem;
}

}  // namespace

std::filesystem::path policy_destination(const std::filesystem::path& wanted,
                                         const SearchOptions& options, const Force& force) {
  const std::optional<std::filesystem::path> file =
      wanted.empty() ? learn::usual_policy_file(learn::encoder_name(endpoint_for(options)))
                     : wanted;
  if (!file) fail("there is no cache directory for the policy; set $DOJO_CACHE");
  learn::require_room_for_policy(*file, force);
  if (file->has_parent_path()) make_directories(file->parent_path());
  return *file;
}

Learning learn_from_store(const std::filesystem::path& destination, const BuildOptions& options,
                          const SearchOptions& searching, const Force& force) {
  const Target& target = options.targets.picked();
  store::Archive archive;
  learn::Lessons lessons(endpoint_for(searching));
  for (const store::Results& results : archive.results()) {
    if (results.platform.target != target.name) continue;
    lessons.add(stored_problem(results, target), results.history);
  }
  if (lessons.moves() == 0) {
    fail(
        "there is nothing to learn from: no search in the store has measured a move for the "
        "target {}; name some kernels, or give them a longer budget",
        target.name);
  }
  Learning learning{destination, lessons.train(options.seed), lessons.moves(),
                    archive.take_warnings()};
  learn::write_policy(destination, learning.policy, force);
  return learning;
}

}  // namespace dojo
