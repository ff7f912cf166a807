#include "apps/chat/jinja/interpreter.h"

#include "apps/chat/jinja/evaluator.h"
#include "apps/chat/jinja/values/iterate.h"
#include "apps/chat/jinja/values/print.h"

namespace dojo::chat::jinja {
namespace {

/// How a statement ended.
enum class Flow { kOnward, kBreak, kContinue };

std::shared_ptr<Frame> frame_for(const Block& block, const Frame* outer) {
  auto frame = make_counted<Frame>(outer);
  for (const std::string& name : block.hidden) {
    frame->variables[name] = Value();
  }
  return frame;
}

class Interpreter {
 public:
  explicit Interpreter(const Dict& variables) : evaluator_(variables) {}

  Text run_root(const Block& root) {
    try {
      Text out;
      run(root, *frame_for(root, nullptr), out);
      return out;
    } catch (const Error& error) {
      throw SourceError(error.what(), evaluator_.location());
    }
  }

 private:
  Flow run(const Block& block, Frame& frame, Text& out) {
    const Budget::Level level;
    for (const Statement& statement : block.statements) {
      evaluator_.move_to(statement.location);
      Budget::spend();
      const Flow flow = run(statement, frame, out);
      if (flow != Flow::kOnward) return flow;
    }
    return Flow::kOnward;
  }

  Flow run(const Statement& statement, Frame& frame, Text& out) {
    switch (statement.kind) {
      case StatementKind::kIf: return run_if(statement, frame, out);
      case StatementKind::kFor: return run_for(statement, frame, out);
      case StatementKind::kBreak: return Flow::kBreak;
      case StatementKind::kContinue: return Flow::kContinue;
      case StatementKind::kSetBlock:
      case StatementKind::kFilterBlock: return run_captured(statement, frame, out);
      case StatementKind::kWith:
      case StatementKind::kGeneration: return run_with(statement, frame, out);
      case StatementKind::kMacro: define_macro(statement, frame); break;
      case StatementKind::kPrint:
        append(out, string_of(evaluator_.evaluate(statement.expressions[0], frame)).text());
        break;
      case StatementKind::kSet:
        evaluator_.assign(statement.targets[0],
                          evaluator_.evaluate(statement.expressions[0], frame), frame);
        break;
    }
    return Flow::kOnward;
  }

  Flow run_if(const Statement& statement, Frame& frame, Text& out) {
    for (std::size_t branch = 0; branch < statement.blocks.size(); ++branch) {
      const bool is_else = branch == statement.expressions.size();
      if (is_else || evaluator_.evaluate(statement.expressions[branch], frame).is_true()) {
        return run(statement.blocks[branch], frame, out);
      }
    }
    return Flow::kOnward;
  }

  /// The items that meet the loop's condition, if it has one.
  Stream items_of_loop(const Statement& statement, const Frame& frame) {
    Stream all = stream_of(evaluator_.evaluate(statement.expressions[0], frame));
    if (statement.expressions.size() == 1) return all;
    return [this, &statement, &frame, all = std::move(all)]() -> std::optional<Value> {
      while (std::optional<Value> item = all()) {
        Frame inner(&frame);
        evaluator_.assign(statement.targets[0], *item, inner);
        if (evaluator_.evaluate(statement.expressions[1], inner).is_true()) return item;
      }
      return std::nullopt;
    };
  }

  Flow run_for(const Statement& statement, Frame& frame, Text& out) {
    const Block& body = statement.blocks[0];
    const Block& otherwise = statement.blocks[1];
    const auto loop = make_counted<Loop>(items_of_loop(statement, frame));
    // Jinja runs the `else` unless some pass reached the end of the body.
    bool has_finished_pass = false;
    {
      const std::unique_ptr<Loop, void (*)(Loop*)> closer(loop.get(),
                                                          [](Loop* at) { at->close(); });
      while (const std::optional<Value> item = loop->advance()) {
        const std::shared_ptr<Frame> inner = frame_for(body, &frame);
        inner->variables["loop"] = Value::loop(loop);
        evaluator_.assign(statement.targets[0], *item, *inner);
        const Flow flow = run(body, *inner, out);
        if (flow == Flow::kBreak) break;
        has_finished_pass |= flow == Flow::kOnward;
      }
    }
    return has_finished_pass ? Flow::kOnward : run(otherwise, *frame_for(otherwise, &frame), out);
  }

  Flow run_captured(const Statement& statement, Frame& frame, Text& out) {
    const std::shared_ptr<Frame> inner = frame_for(statement.blocks[0], &frame);
    Text text;
    const Flow flow = run(statement.blocks[0], *inner, text);
    if (flow != Flow::kOnward) return flow;
    inner->captured = Value::string(std::move(text));
    const Value result = evaluator_.evaluate(statement.expressions[0], *inner);
    if (statement.kind == StatementKind::kSetBlock) {
      evaluator_.assign(statement.targets[0], result, frame);
    } else {
      append(out, result.text());
    }
    return Flow::kOnward;
  }

  Flow run_with(const Statement& statement, const Frame& frame, Text& out) {
    const std::shared_ptr<Frame> inner = frame_for(statement.blocks[0], &frame);
    for (std::size_t position = 0; position < statement.targets.size(); ++position) {
      const Value value = evaluator_.evaluate(statement.expressions[position], frame);
      evaluator_.assign(statement.targets[position], value, *inner);
    }
    return run(statement.blocks[0], *inner, out);
  }

  void define_macro(const Statement& macro, Frame& frame) {
    // The frame holds the macro, so the macro must not hold the frame.
    const auto body = [this, &macro, home = frame.weak_from_this()](const Arguments& arguments) {
      const std::shared_ptr<Frame> outer = home.lock();
      if (!outer) fail("calling a macro after its scope has ended is not supported");
      return call_macro(macro, *outer, arguments);
    };
    evaluator_.assign(macro.targets[0], Value::function(body), frame);
  }

  Value call_macro(const Statement& macro, const Frame& outer, const Arguments& arguments) {
    const std::span parameters = std::span(macro.targets).subspan(1);
    CountedVector<std::string_view> names;
    for (const Expression& parameter : parameters) {
      names.push_back(parameter.name);
    }
    CountedVector<Argument> bound(names.size());
    arguments.bind_to(names, 0, bound);

    const std::shared_ptr<Frame> frame = frame_for(macro.blocks[0], &outer);
    for (std::size_t position = 0; position < names.size(); ++position) {
      frame->variables[names[position]] = bound[position].value_or(Value());
    }
    const std::size_t first_default = names.size() - macro.expressions.size();
    for (std::size_t position = first_default; position < names.size(); ++position) {
      if (bound[position]) continue;
      const Value value = evaluator_.evaluate(macro.expressions[position - first_default], *frame);
      frame->variables[names[position]] = value;
    }
    Text text;
    run(macro.blocks[0], *frame, text);
    return Value::string(std::move(text));
  }

  Evaluator evaluator_;
};

}  // namespace

Text interpret(const Block& root, const Dict& variables) {
  return Interpreter(variables).run_root(root);
}

}  // namespace dojo::chat::jinja
