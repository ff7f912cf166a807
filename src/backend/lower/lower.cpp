#include "backend/lower/lower.h"

#include "backend/lower/contraction.h"
#include "backend/lower/expand.h"
#include "backend/lower/gpu/host.h"
#include "backend/lower/gpu/spread.h"
#include "backend/lower/prune.h"
#include "backend/lower/statements.h"
#include "backend/lower/tile_nests.h"
#include "backend/lower/tiles.h"
#include "backend/lower/values.h"
#include "core/analysis/teams.h"

namespace dojo {
namespace {

lowering::Context context_for(const Program& program, const Target& target) {
  lowering::Context context{program, target, buffers_of(program), names_of(program)};
  for (const Parameter& parameter : program.parameters) {
    const Buffer& buffer = parameter.buffer;
    lowering::Storage& storage = context.storage[buffer.name] = {buffer.type, {}, buffer.shape};
    if (parameter.role == Role::Input && buffer.shape.empty()) storage.variables = {buffer.name};
  }
  context.streams = target.has_streaming_stores && any_stmt(program.body, [](const Stmt& stmt) {
                      return stmt.as<Assign>() && stmt.as<Assign>()->stream;
                    });
  context.uses_tiles = any_stmt(program.body, [](const Stmt& stmt) {
    return stmt.as<Loop>() && lowering::is_tile_nest(*stmt.as<Loop>());
  });
  return context;
}

Program without_bindings(Program program) {
  if (!has_bindings(program.body)) return program;
  program.body = rewrite_stmts(program.body, [](const Stmt& stmt) -> Block {
    const auto* loop = stmt.as<Loop>();
    if (!loop || loop->marks.level == GpuLevel::None) return {stmt};
    return {Stmt::make(Loop{loop->range, {}, loop->body}, stmt.location())};
  });
  return program;
}

void refuse_nibbles(const Program& program) {
  for (const auto& [name, buffer] : buffers_of(program)) {
    if (is_nibble(buffer.type))
      fail("{} is {}, which GPUs do not take", name, type_name(buffer.type));
  }
}

}  // namespace

code::Function lower(const Program& program, const Target& target) {
  if (target.is_gpu()) refuse_nibbles(program);
  const Program rounded = lowering::with_lone_products_rounded(program);
  const Program expanded =
      expand_copies(target.is_gpu() ? lowering::spread_over_threads(rounded)
                                    : lowering::with_tile_nests(without_bindings(rounded)));
  lowering::Context context = context_for(expanded, target);
  lowering::Frame frame(context);
  const auto lower_all = target.is_gpu() ? lowering::lower_on_host : lowering::lower_block;
  lower_all(expanded.body, {&frame, Facts(expanded)});
  for (const code::Primitive primitive : context.closing()) {
    frame.add(code::effect(primitive));
  }

  code::Function function{program, {}, context.workspace, frame.take()};
  lowering::prune(function.body);
  for (const Expr& requirement : program.requirements) {
    function.requirements.push_back(lowering::size_value(requirement));
  }
  return function;
}

}  // namespace dojo
