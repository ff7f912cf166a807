#include "backend/emit/threads.h"

#include "backend/emit/text.h"
#include "backend/emit/values.h"
#include "backend/lower/make.h"

namespace dojo::emit {
namespace {

class ThreadPrinter {
 public:
  ThreadPrinter(const ThreadedLoop& loop, Unit& unit)
      : loop_(loop),
        unit_(unit),
        range_function_(unit.identifiers.fresh(loop.name + "_range")),
        share_(unit.identifiers.fresh(loop.name + "_share")),
        start_(own("start")),
        stop_(own("stop")),
        status_(own("status")),
        count_(own("count")),
        worker_(own("worker")) {}

  std::string print() {
    print_range_function();
    print_share();
    print_sharing_function();
    return out_.text();
  }

 private:
  void print_range_function() {
    out_.open("DOJO_SEPARATE {} {}({}i64 {}, i64 {})", result_type(), range_function_,
              parameters(false), start_, stop_);
    for (const Binding& binding : loop_.captured) {
      if (binding.kind != Binding::Kind::Vector) continue;
      out_.line("const {} {} = *{};", binding.type, binding.identifier, passed_as(binding));
    }
    declare_status();
    out_.paste(loop_.loop);
    finish_function();
  }

  /// A call of the range function as a struct and a function of it, which a watcher can run.
  void print_share() {
    std::string fields;
    std::string arguments;
    for (Binding binding : loop_.captured) {
      binding.identifier = passed_as(binding);
      fields += binding.parameter() + "; ";
      arguments += fmt::format("share->{}, ", binding.identifier);
    }
    out_.line("#ifdef _OPENMP");
    out_.line("struct {} {{ {}i64 {}, {}; int {}; }};", share_, fields, start_, stop_, status_);
    out_.blank();
    out_.open("static void {}(void *{})", share_, own("opaque"));
    out_.line("struct {} *const share = {};", share_, own("opaque"));
    out_.line("{}{}({}share->{}, share->{});", loop_.reports ? "share->" + status_ + " = " : "",
              range_function_, arguments, start_, stop_);
    out_.close();
    out_.line("#endif");
    out_.blank();
  }

  void print_sharing_function() {
    out_.open("DOJO_SEPARATE {} {}({}i64 {}, i64 {}, bool {}, int *{})", result_type(), loop_.name,
              parameters(true), start_, stop_, own("worthwhile"), own("workers"));
    declare_status();
    out_.line("#ifdef _OPENMP");
    out_.line("const i64 {} = {}({}, {}, {});", count_, helper("iterations"), start_, stop_,
              literal(loop_.step).text);
    out_.open("if ({} && {} > 1 && dojo_count_workers({}) > 1)", own("worthwhile"), count_,
              own("workers"));
    out_.line("const bool {} = dojo_watcher && dojo_watcher->begin();", own("watched"));
    print_parallel_region();
    out_.line("if ({}) dojo_watcher->end();", own("watched"));
    out_.line("return{};", loop_.reports ? " " + status_ : "");
    out_.close();
    out_.line("#endif");
    run_range(start_, stop_, false);
    out_.paste(print_closing(loop_.threading, unit_));
    finish_function();
  }

  void print_parallel_region() {
    out_.line("#pragma omp parallel num_threads(*{}){}", own("workers"),
              loop_.reports ? fmt::format(" reduction(max : {})", status_) : "");
    out_.line("{{");
    out_.line("const int {} = omp_get_thread_num();", worker_);
    if (loop_.threading.uneven) {
      const std::string turn = own("turn");
      out_.line("#pragma omp for schedule(dynamic) nowait");
      out_.open("for (i64 {0} = 0; {0} < {1}; ++{0})", turn, count_);
      run_range(index_of(turn), index_of("(" + turn + " + 1)"), true);
      out_.close();
    } else {
      const auto share = [&](const std::string& worker) {
        return index_of(
            fmt::format("{}({}, {}, omp_get_num_threads())", helper("share"), count_, worker));
      };
      run_range(share(worker_), share(worker_ + " + 1"), true);
    }
    out_.paste(print_closing(loop_.threading, unit_));
    out_.close();
  }

  /// The value of the loop's index in an iteration.
  std::string index_of(const std::string& iteration) const {
    const std::string scale = loop_.step == 1 ? "" : " * " + literal(loop_.step).text;
    return fmt::format("{} + {}{}", start_, iteration, scale);
  }

  void run_range(const std::string& start, const std::string& stop, bool in_team) {
    std::string arguments;
    for (const Binding& binding : loop_.captured) {
      arguments += passed_as(binding);
      if (in_team && !binding.stride.empty()) arguments += " + " + worker_ + " * " + binding.stride;
      arguments += ", ";
    }
    arguments += start + ", " + stop;
    if (in_team) {
      run_share(arguments);
    } else {
      out_.line("{}{}({});", loop_.reports ? status_ + " = " : "", range_function_, arguments);
    }
  }

  void run_share(const std::string& arguments) {
    const std::string given = own("given");
    out_.line("struct {} {} = {{{}, 0}};", share_, given, arguments);
    out_.line("if ({}) dojo_watcher->run({}, {}, &{});", own("watched"), worker_, share_, given);
    out_.line("else {}(&{});", share_, given);
    if (loop_.reports) out_.line("if ({0}.{1} > {1}) {1} = {0}.{1};", given, status_);
  }

  /// Each declaration ends with a comma. Vectors pass by address, since Clang compiles a parallel
  /// region without the instructions that a pragma enables.
  std::string parameters(bool for_all_threads) {
    std::string list;
    for (Binding binding : loop_.captured) {
      binding.identifier = passed_as(binding);
      list += binding.parameter() + ", ";
      if (for_all_threads && !binding.stride.empty()) list += "i64 " + binding.stride + ", ";
    }
    return list;
  }

  std::string passed_as(const Binding& binding) {
    const bool by_address = binding.kind == Binding::Kind::Vector;
    return by_address ? own(binding.identifier + "_address") : binding.identifier;
  }

  void declare_status() {
    if (loop_.reports) out_.line("int {} = {};", status_, unit_.errors.ok());
  }

  void finish_function() {
    if (loop_.reports) out_.line("return {};", status_);
    out_.close();
    out_.blank();
  }

  std::string_view result_type() const { return loop_.reports ? "int" : "void"; }
  std::string own(const std::string& name) { return unit_.identifiers.own(name); }
  std::string helper(std::string_view name) { return unit_.helpers.function(name, {Type::I64}); }

  const ThreadedLoop& loop_;
  Unit& unit_;
  std::string range_function_;
  std::string share_;
  std::string start_;
  std::string stop_;
  std::string status_;
  std::string count_;
  std::string worker_;
  Writer out_;
};

}  // namespace

std::string print_closing(const code::Threading& threading, Unit& unit) {
  Writer out;
  for (const code::Primitive primitive : threading.closing) {
    out.line("{};", print_value(code::call(primitive, {}, {}), unit).text);
  }
  return out.text();
}

std::string define_threaded(const ThreadedLoop& loop, Unit& unit) {
  unit.uses_threads = true;
  return ThreadPrinter(loop, unit).print();
}

std::string call_threaded(const ThreadedLoop& loop, const Expression& start, const Expression& stop,
                          const Expression& worthwhile, Unit& unit) {
  std::vector<Expression> arguments;
  for (const Binding& binding : loop.captured) {
    arguments.push_back({(binding.kind == Binding::Kind::Vector ? "&" : "") + binding.identifier});
    if (!binding.stride.empty()) arguments.push_back({binding.stride});
  }
  arguments.insert(arguments.end(),
                   {start, stop, worthwhile, {"&" + unit.identifiers.own("workers")}});
  return call(loop.name, arguments).text;
}

}  // namespace dojo::emit
