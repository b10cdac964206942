#pragma once

#include <fmt/format.h>

#include <random>
#include <string>
#include <utility>

namespace vramfit {

/// Writes programs that are free of undefined behaviour and that always end. They use
/// `prelude.inc`.
class ProgramGenerator {
 public:
  /// With `has_unknowns`, the program also uses `rand` and a number from the environment.
  ProgramGenerator(unsigned seed, bool has_unknowns) : random_(seed), has_unknowns_(has_unknowns) {}

  /// Defines `int run()` and all that it calls.
  std::string program() {
    std::string text = "unsigned g = 3; void* kept[4];\n";
    for (functions_ = 0; functions_ < 3; ++functions_) {
      text += fmt::format("unsigned f{}(unsigned a, Record& r, void** p) {{ {} {} return {}; }}\n",
                          functions_, locals, block(2), number(2));
    }
    return text +
           fmt::format(
               "unsigned top() {{ unsigned a = {}; Record r{{}}; void* p[4] = {{}}; {} {} {} {} "
               "return 0; }}\n"
               "int run() {{ try {{ top(); }} catch (const Trouble&) {{}} return 0; }}\n",
               has_unknowns_ ? "setting()" : "7", locals, block(3), block(3), take());
  }

 private:
  static constexpr const char* locals = "unsigned x = a, y = 5, z = 11; std::vector<unsigned> v;";

  unsigned pick(unsigned count) { return random_() % count; }
  std::string one_of(std::initializer_list<const char*> words) {
    return words.begin()[pick(words.size())];
  }
  std::string variable() {
    return one_of({"x", "y", "z", "g", "r.count", "r.cells[1]", "r.low", "r.high"});
  }
  std::string slot() {
    const std::string index =
        pick(4) == 0 ? fmt::format("({}) % 4", number(0)) : std::to_string(pick(4));
    return fmt::format("{}[{}]", one_of({"p", "p", "kept"}), index);
  }

  std::string number(int depth) {
    if (depth == 0) {
      const unsigned kind = pick(10);
      if (kind == 0 && loops_ > 0) return fmt::format("i{}", pick(loops_));
      if (kind == 1) return "unsigned(v.size())";
      return kind < 5 ? fmt::format("{}u", pick(40)) : fmt::format("unsigned({})", variable());
    }
    const std::string a = number(depth - 1);
    const std::string b = number(0);
    switch (pick(10)) {
      case 0:
        return fmt::format("({} {} {}u)", a, one_of({"/", "%", ">>", "<<"}), 1 + pick(9));
      case 1:
        return fmt::format("({2} ? {0} : {1})", a, b, condition());
      case 2:
        return fmt::format("unsigned(int({}) {} {})", a, one_of({"/", "%"}), 2 + pick(5));
      case 3:
        return fmt::format("unsigned({}({}))", one_of({"short", "Byte"}), a);
      case 4:
        return fmt::format("r.cells[{} % 4]", a);
      case 5:
        return fmt::format("shape({})->scale({})", a, b);
      default:
        return fmt::format("({} {} {})", a, one_of({"+", "+", "-", "*", "&", "|", "^"}), b);
    }
  }

  std::string condition() {
    const std::string a = number(pick(2) == 0 ? 0 : 1);
    const std::string test =
        fmt::format("{2} {0} {1}", one_of({"<", ">", "==", "!=", "<="}), number(0), a);
    return pick(4) == 0 ? fmt::format("({} {} {} % 2 == 0)", test, one_of({"&&", "||"}), variable())
                        : test;
  }

  std::string size() { return fmt::format("1 + {} % {}", number(1), 100 << pick(8)); }
  std::string take() {
    const std::string bytes = size();
    return fmt::format("cudaMalloc(&{}, {});", slot(), bytes);
  }

  std::string loop(int depth) {
    // Only an outermost loop of plain code is long, which makes the analyzer summarise it.
    const bool is_long = loops_ == 0 && functions_ == 3 && pick(2) == 0;
    const std::string bound =
        is_long ? std::to_string(200 + pick(1500)) : fmt::format("{} % 6", number(0));
    const unsigned id = loops_++;
    const bool was_long = std::exchange(in_long_loop_, in_long_loop_ || is_long);
    const std::string body = block(is_long ? 1 : depth - 1);
    in_long_loop_ = was_long;
    --loops_;
    const std::string header =
        one_of({"for (unsigned i{0} = 0, n{0} = {1}; i{0} < n{0}; ++i{0})",
                "for (unsigned i{0} = {1}; i{0} > 0; --i{0})",
                "for (unsigned i{0} = 0, n{0} = {1}; i{0} != 2 * n{0}; i{0} += 2)",
                "for (unsigned i{0} = 1, n{0} = {1}; i{0} <= n{0}; i{0} += 3)"});
    return fmt::format(fmt::runtime(header), id, bound) + body;
  }

  std::string compound(int depth) {
    const std::string test = condition();
    const std::string first = block(depth - 1);
    switch (pick(8)) {
      case 0:
        return fmt::format("if ({}) {}", test, first);
      case 1:
        return fmt::format("if ({}) {} else {}", test, first, block(depth - 1));
      case 2:
        return fmt::format("{{ Buffer buffer({}); {} }}", size(), first);
      case 3:
        return fmt::format("try {} catch (const Trouble& trouble) {{ y += trouble.code; }}", first);
      case 4:
        return fmt::format("switch (x % 3) {{ case 0: {} break; case 1: ++z; default: ++y; }}",
                           first);
      default:
        return loop(depth);
    }
  }

  std::string jump() {
    const std::string how =
        loops_ > 0 && pick(3) != 0
            ? one_of({"break;", "continue;"})
            : one_of({"return x;", "throw Worse(z);", "throw Trouble(1);", "exit(0);", "exit(1);"});
    return fmt::format("if ({} && {} % 3 == 0) {}", condition(), variable(), how);
  }

  std::string statement(int depth) {
    if (depth > 0 && pick(3) == 0) return compound(depth);
    const std::string target = variable();
    switch (pick(16)) {
      case 0:
      case 1:
        return take();
      case 2:
      case 3:
        return fmt::format("release({});", slot());
      case 4:
        return fmt::format("swap_slots(p[{}], p[{}]);", pick(2), 2 + pick(2));
      case 5:
        return fmt::format("{} += {}u;", target, 1 + pick(9));
      case 6:
        return fmt::format("r.cells[{} % 4] = y;", number(1));
      case 7:
        return pick(2) == 0 ? jump() : fmt::format("{{ Buffer scratch({}); }}", size());
      case 8:
        return fmt::format("v.push_back({});", number(0));
      case 9:
        return fmt::format("[&](unsigned k) {{ {} ^= k; }}({});", target, number(0));
      case 10:
        return fmt::format("{} = nest({} % 4);", target, number(0));
      case 11:
        if (has_unknowns_) return fmt::format("{} = rand() % {};", target, 2 + pick(20));
        [[fallthrough]];
      case 12:
        if (functions_ > 0 && !in_long_loop_)
          return fmt::format("z = f{}(y, r, p);", pick(functions_));
        [[fallthrough]];
      default:
        return fmt::format("{} = {};", target, number(2));
    }
  }

  std::string block(int depth) {
    std::string text = "{\n";
    for (unsigned count = 2 + pick(3); count > 0; --count) text += statement(depth) + "\n";
    return text + "}";
  }

  std::mt19937 random_;
  bool has_unknowns_;
  unsigned functions_ = 0;
  unsigned loops_ = 0;
  bool in_long_loop_ = false;
};

}  // namespace vramfit
