// Evaluates expressions.
#pragma once

#include "apps/chat/jinja/builtins/globals.h"
#include "apps/chat/jinja/syntax/tree.h"

namespace dojo::chat::jinja {

/// The variables of one run of a scope.
struct Frame : std::enable_shared_from_this<Frame> {
  explicit Frame(const Frame* outer) : outer(outer) {}

  const Frame* outer;
  std::map<std::string_view, Value, std::less<>,
           CountingAllocator<std::pair<const std::string_view, Value>>>
      variables;
  /// What the scope's block rendered, for the filters in its tag.
  Value captured;
};

class Evaluator {
 public:
  /// `given` holds the variables that no frame does.
  explicit Evaluator(const Dict& given) : given_(given) {}

  Value evaluate(const Expression& expression, const Frame& frame);
  void assign(const Expression& target, const Value& value, Frame& frame);

  /// That of the operation under way, which an error belongs to.
  Location location() const { return location_; }
  void move_to(Location location) { location_ = location; }

 private:
  Value look_up(const Expression& variable, const Frame& frame);
  Value apply(const Expression& expression, const Frame& frame);
  Value call(const Expression& expression, const Frame& frame);
  Value collect(const Expression& expression, const Frame& frame);
  Value compare_in_turn(const Expression& expression, const Frame& frame);

  const Dict& given_;
  Globals globals_;
  Location location_{1, 1};
};

}  // namespace dojo::chat::jinja
