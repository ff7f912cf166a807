#pragma once

#include <string>
#include <vector>

#include "backend/emit/text.h"
#include "backend/emit/unit.h"

namespace dojo::emit {

/// Prints statements inside one function. Each kind of function has its own way with memory,
/// threads and errors.
class BlockPrinter {
 public:
  explicit BlockPrinter(Unit& unit) : unit_(unit) {}
  BlockPrinter(const BlockPrinter&) = delete;
  BlockPrinter& operator=(const BlockPrinter&) = delete;
  virtual ~BlockPrinter() = default;

  void print_block(const code::Statements& block);
  /// The lines so far, indented as a function's body.
  const std::string& text() const { return out_.text(); }

 protected:
  virtual void print_allocate(const code::Allocate& allocate) = 0;
  virtual void print_report(const code::ReportBadSubscript& report);
  virtual void print_raise(const Raise& raise);
  virtual void print_launch(const code::Launch& launch);
  virtual void print_for(const code::For& loop);
  void print_loop(const code::For& loop, const std::string& start, const std::string& stop);

  Unit& unit() const { return unit_; }
  Writer& out() { return out_; }

 private:
  void print_let(const code::Let& let);
  void print_branch(const code::Branch& branch);
  bool is_fixed(const Index& bound) const;
  /// Declares an integer whose values lie in the interval.
  Binding declare_index(const std::string& name, const Interval& values, bool may_be_narrow);

  Unit& unit_;
  Writer out_{1};
};

/// The arrays whose subscripts the block tests, in order.
std::vector<std::string> reported_arrays(const code::Statements& block);

inline constexpr std::string_view kBadIndex = "an index is out of bounds";

/// What can make the function fail once its sizes have passed, in words.
std::vector<std::string> causes_of_failure(const code::Function& function);

/// Adds the body's codes for bad subscripts, and returns whether it has any.
bool add_subscript_errors(Unit& unit);

}  // namespace dojo::emit
