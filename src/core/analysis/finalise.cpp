#include "core/analysis/finalise.h"

#include "core/analysis/marks.h"
#include "core/analysis/safety.h"

namespace dojo {

Program finalise(const Program& program) {
  Program safe = make_safe(program);
  verify_marks(safe);
  return safe;
}

}  // namespace dojo
