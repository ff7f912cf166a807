#include "core/grad/versions.h"

namespace dojo::grad {

Block with_versions(const Block& block, Draft& draft) {
  Block result;
  Buffers declared;
  Names written;
  for (Stmt stmt : block) {
    stmt = map_blocks(stmt, [&](const Block& inner) { return with_versions(inner, draft); });
    if (const auto* declaration = stmt.as<Declare>()) {
      declared[declaration->buffer.name] = declaration->buffer;
    }
    const std::string name = stmt.as<Assign>() ? stmt.as<Assign>()->target.buffer : "";
    if (declared.contains(name) && written.contains(name) &&
        covers(*stmt.as<Assign>(), declared.at(name))) {
      const Buffer& buffer = declared.at(name);
      const Buffer earlier = draft.add(name + ".before", buffer.type, buffer.shape);
      Assign update = *stmt.as<Assign>();
      if (const auto reduction = std::exchange(update.accumulate, std::nullopt)) {
        update.value =
            operate(combiner(*reduction), {load(update.target, buffer.type), update.value});
      }
      result.push_back(Stmt::make(update, stmt.location()));
      result = with_temporary_renamed(result, name, earlier.name);
      update.value = result.back().as<Assign>()->value;
      result.back() = declare(buffer, stmt.location());
      stmt = Stmt::make(update, stmt.location());
    }
    written.merge(buffers_written({stmt}));
    result.push_back(stmt);
  }
  return result;
}

}  // namespace dojo::grad
