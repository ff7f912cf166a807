#include "backend/worker/wire.h"

#include <cereal/types/common.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "backend/worker/program_wire.h"

// A struct is taken apart whole, so a field that is added and not sent fails to compile.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DOJO_FIELDS(Struct, ...)                    \
  template <class Archive>                          \
  void serialize(Archive& archive, Struct& value) { \
    auto& [__VA_ARGS__] = value;                    \
    archive(__VA_ARGS__);                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace dojo {

template <class Archive>
void save(Archive& archive, const Array& array) {
  archive(array.type(), array.shape(), cereal::binary_data(array.data(), array.bytes()));
}

template <class Archive>
void load(Archive& archive, Array& array) {
  Type type{};
  std::vector<std::int64_t> shape;
  archive(type, shape);
  array = Array(type, shape);
  archive(cereal::binary_data(array.data(), array.bytes()));
}

template <class Archive>
void serialize(Archive& archive, Costs& costs) {
  static_assert(std::is_trivially_copyable_v<Costs>);
  archive(cereal::binary_data(&costs, sizeof costs));
}

DOJO_FIELDS(Arguments, sizes, arrays)
DOJO_FIELDS(InstructionSet, architecture, features)
DOJO_FIELDS(Target, name, instructions, extensions, vector_bytes, vector_registers, has_fma,
            has_cheap_masks, has_streaming_stores, operations_per_cycle, loads_per_cycle, costs,
            cache_line_bytes, l1_bytes, l2_bytes, l3_bytes, multiprocessors, block_threads,
            shared_bytes, threads, compiler, compiler_flags, runner)
DOJO_FIELDS(Compiler, command, identity, is_nvcc)
DOJO_FIELDS(Executor, obstacle, command, environment, runner, is_emulated, processor)
DOJO_FIELDS(CheckOptions, typical, seed, effort, patience_seconds, tries_wide_inputs, is_emulated,
            most_emulated_accesses, most_plain_work)
DOJO_FIELDS(CheckReport, calls, elements, compared, caveats, wants_more_time, idle_branches,
            stand_ins)
DOJO_FIELDS(Exit, ending, cause, report, subject)

}  // namespace dojo

namespace dojo::worker {

DOJO_FIELDS(Code, file, executor)
DOJO_FIELDS(Export, code, name, program)
DOJO_FIELDS(Staged, run, prepare)
DOJO_FIELDS(Compiled, hash, binary, seconds)
DOJO_FIELDS(CompileJob, program, target, compiler, patience_seconds, known, c)
DOJO_FIELDS(CheckJob, source, kernel, options)
DOJO_FIELDS(Called, outputs, error)
DOJO_FIELDS(CallJob, entry, weights_file, arguments, gives_workspace, patience_seconds)
DOJO_FIELDS(FixtureJob, source, sizes, seed, reference_seconds)
DOJO_FIELDS(Entrant, program, binary)
DOJO_FIELDS(Duels, leader_seconds)
DOJO_FIELDS(Race, seconds, rounds, longest_call)
DOJO_FIELDS(Showing, ending, fault, laps, leader_laps)
DOJO_FIELDS(TimeJob, fixture, executor, threads, entrants, contest, first_patience_seconds,
            patience_seconds, has_cold_constants)
#undef DOJO_FIELDS

template <class Archive>
void serialize(Archive& /*archive*/, StopJob& /*job*/) {}

template <class Message>
std::string encode(const Message& message) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive archive(stream);
  archive(message);
  return std::move(stream).str();
}

template <class Message>
Message decode(std::string bytes) {
  std::istringstream stream(std::move(bytes));
  cereal::BinaryInputArchive archive(stream);
  Message message{};
  archive(message);
  return message;
}

#define DOJO_MESSAGE(Message)                  \
  template std::string encode(const Message&); \
  template Message decode<Message>(std::string);
DOJO_MESSAGE(Request)
DOJO_MESSAGE(Exit)
DOJO_MESSAGE(CompileJob::Result)
DOJO_MESSAGE(CheckJob::Result)
DOJO_MESSAGE(CallJob::Result)
DOJO_MESSAGE(FixtureJob::Result)
DOJO_MESSAGE(TimeJob::Result)
#undef DOJO_MESSAGE

}  // namespace dojo::worker
