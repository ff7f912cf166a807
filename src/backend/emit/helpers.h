// The C text of every type and helper that emitted code may use is under helpers/, by topic.
//
//     //@helper add(+) sub(-)            the operations, each with its $1, $2, ...
//     $T $name($T a, $T b) {             a comment and a signature; without one, the text is raw
//       //@when avx512 float !half       the first case whose conditions all hold is taken
//       ...
//       //@else
//       ...
//     }
//
// A helper is made for a Shape or two, and named dojo_OPERATION_SHAPE[_SHAPE]. Any such name in its
// text, and any shape's name, brings in that definition too. shape.h lists the variables and the
// conditions that describe the first shape; `from:CONDITION`, $S, $SE and so on describe the
// second, and `same` holds if the two are equal. `a|b` holds if either does.
//
// A case that names an instruction set (sse2, avx2, avx512, avx for the last two, x86 for all
// three, neon, rvv, or an extension such as +amx) is compiled only if DOJO_NATIVE, and the next
// case that holds and names none is its fallback. `gpu` and `cuda` are ordinary conditions; a GPU
// uses only the scalar helpers. A helper is always inlined, unless its signature starts with
// `static`.
//
//     $word(...)             calls the helper `word` of the same shape
//     $each(TEXT)            TEXT for each lane, with # as its number, joined by commas
//     $indices(SUM)          likewise, evaluated: integers joined by + - * / %, without brackets
//     $horner(p, x, ...);    declares p, a polynomial in x with these coefficients, highest first
//     $either(A, B)          A for f32 and B for f64
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "backend/emit/expand.h"
#include "backend/emit/shape.h"

namespace dojo::emit {

/// The types and inline functions that one library uses, made from templates as they are asked for.
class Helpers {
 public:
  explicit Helpers(const Target& target) : target_(target) {}

  // Each returns the C name of what it defines.
  std::string type(const Shape& shape);
  std::string function(std::string_view operation, std::vector<Shape> shapes = {});

  /// Every definition, after those that it needs.
  std::string text() const { return types_ + "\n" + functions_; }
  /// Those that the definitions use.
  const Extensions& extensions() const { return extensions_; }
  /// Those that another target would define in another way: all but the scalar types.
  std::vector<std::string> names_of_this_target() const;

 private:
  void define(Instance instance, std::string& section);
  void define_names_in(std::string_view text);

  const Target& target_;
  std::set<std::string> defined_;
  Extensions extensions_;
  std::string types_;
  std::string functions_;
};

}  // namespace dojo::emit
