// The expressions of a plain program, as C.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/ir/program.h"

namespace dojo::plain {

/// The C type of an element in memory, and of a value that has been loaded.
std::string stored_type(Type type);
std::string value_type(Type type);

class ValuePrinter {
 public:
  /// The C name of a size, an index or a buffer. Users' names never reach the text.
  std::string variable(const std::string& name) { return "v" + number_of(name); }
  std::string buffer(const std::string& name) { return "b" + number_of(name); }
  std::string extent(const std::string& name, std::size_t axis);
  std::string fresh(std::string_view stem);

  std::string index(const Index& index);
  std::string position(const Access& access);
  std::string value(const Expr& expr);
  /// A term of a sum, whose last rounding is left to the noise of the sum.
  std::string term(const Expr& expr);
  std::string operation(Op op, Type type, const std::string& a, const std::string& b) const;
  /// `body` inside a loop for each range. `pragma` comes before the innermost.
  std::string loops(const std::vector<Range>& ranges, const std::string& body,
                    const std::string& pragma = "");

  std::string element(const std::string& array, const std::string& at, Type stored);
  static std::string loaded(const std::string& element, Type stored);
  static std::string for_storing(const std::string& value, Type stored);

  /// Sums that are computed ahead of their expression, and the text that stands for each.
  std::map<const ExprNode*, std::string> hoisted;

 private:
  std::string number_of(const std::string& name);
  std::string atom(const Atom& atom);
  std::string node(const Constant& constant, Type type) const;
  std::string node(const IndexValue& node, Type type);
  std::string node(const Load& load, Type type);
  std::string node(const Cast& cast, Type type);
  std::string node(const Apply& apply, Type type);
  std::string node(const Reduce& reduce, Type type);
  std::string float_sum(const Reduce& reduce, Type type);
  std::string position_of_best(const Reduce& reduce);

  std::map<std::string, std::size_t> numbers_;
  int fresh_count_ = 0;
};

}  // namespace dojo::plain
