// The state of lowering: where buffers live, which lanes run, and what has been computed already.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "backend/lower/make.h"
#include "core/analysis/facts.h"
#include "core/ir/traverse.h"
#include "core/target/target.h"

namespace dojo::lowering {

class KernelMemory;

/// Which of a GPU's memories holds an array.
enum class Space : std::uint8_t { Global, Shared, Private };

struct Storage {
  Type type = Type::F32;
  /// For a scalar that is held in variables: its name in each register. Empty if it is in memory.
  std::vector<std::string> variables;
  /// For one in memory: the shape that it is laid out with.
  std::vector<Index> shape;
  /// Each lane of the enclosing vector loop has its own.
  bool per_lane = false;
  /// Its lanes are partial results, so those past the loop's end must not change.
  bool accumulates = false;
  /// On a GPU: where it is, and where this thread's copy starts.
  Space space = Space::Global;
  Index base;
};

/// What is common to a whole function.
struct Context {
  const Program& program;
  const Target& target;
  Buffers buffers;
  Names names;
  std::map<std::string, Storage> storage;
  Names mutable_variables;
  std::vector<code::Region> workspace;
  std::set<int> idle_regions;
  std::int64_t stack_bytes = 0;
  std::int64_t statements = 0;
  std::map<std::string, int> next_number;
  bool streams = false;
  bool uses_tiles = false;
  /// Null unless a GPU's kernel is being lowered.
  KernelMemory* kernel = nullptr;

  std::string fresh(const std::string& stem);
  /// What a thread must do when it has finished.
  std::vector<code::Primitive> closing() const;
};

/// Iterations of a vector loop that run together. The loop's variable holds the first's index.
struct Group {
  std::string index;
  /// A copy of that variable, so that `index - first` is a lane's place in the group.
  std::string first;
  int lanes = 1;
  /// The lanes of the loop's widest group.
  std::int64_t width = 1;
  /// For each register, how many lanes are in use, and their mask; nothing if all are.
  std::vector<std::optional<Index>> counts;
  std::vector<code::Value> masks;

  int registers() const { return static_cast<int>(masks.size()); }
};

/// A block of code being written, with the values that it may use again.
class Frame {
 public:
  explicit Frame(Context& context) : context_(&context) {}

  Context& context() const { return *context_; }
  /// An empty frame for a block inside this one.
  Frame nested() const;
  code::Statements take() { return std::move(statements_); }
  bool is_empty() const { return statements_.empty(); }

  void add(code::Statement statement);
  /// The value under a name that never changes.
  code::Value bind(const code::Value& value);
  std::string let(const std::string& stem, const code::Value& value, bool is_mutable = false);

  /// An expression, the register that it is for, and the mask that it was computed under.
  using Key = std::tuple<Expr, int, code::Value>;
  code::Value recall(const Key& key) const;
  code::Value remember(const Key& key, const code::Value& value);
  /// Drops what was computed from buffers that have changed.
  void forget(const Names& buffers);

 private:
  struct Known {
    code::Value value;
    Names buffers;
  };

  Context* context_;
  code::Statements statements_;
  std::map<Key, Known> known_;
};

/// Where one value is computed.
struct Scope {
  Frame* frame = nullptr;
  /// They hold in every lane of the group, whatever the guard.
  const Facts* facts = nullptr;
  /// Null in scalar code.
  const Group* group = nullptr;
  int register_number = 0;
  /// The lanes that run, under conditions that differ from lane to lane; there may be none.
  code::Value guard;

  Context& context() const { return frame->context(); }
  int lanes() const { return group ? group->lanes : 1; }
  /// The lanes that run, or null if all do.
  code::Value mask() const;
  Scope unguarded() const { return {frame, facts, group, register_number}; }
  Scope in(Frame& other) const { return {&other, facts, group, register_number, guard}; }

  /// The facts on one side of a test on which all lanes agree.
  Facts facts_given(const Expr& condition, bool truth) const;

  bool varies(const Expr& expr) const;
  bool varies(const Index& index) const;
  bool reads_lanes(const Names& buffers) const;
};

}  // namespace dojo::lowering
