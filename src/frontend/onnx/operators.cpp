#include "frontend/onnx/operators.h"

namespace dojo::onnx {

const Operators& all_operators() {
  static const Operators kOperators = [] {
    Operators operators;
#define DOJO_ADD_FAMILY(family) add_##family(operators);
    DOJO_EACH_OPERATOR_FAMILY(DOJO_ADD_FAMILY)
#undef DOJO_ADD_FAMILY
    return operators;
  }();
  return kOperators;
}

}  // namespace dojo::onnx
