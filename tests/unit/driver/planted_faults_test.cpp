// Generates a library class, plants one fault in it, and compares it with its sound twin.
#include <fmt/format.h>

#include <array>
#include <random>

#include "driver/pipeline/pipeline.h"
#include "tests/unit/analyzer/frontend/frontend_fixture.h"

namespace vramfit::pipeline {
namespace {

enum class Fault : std::uint8_t {
  MissedByDestructor,
  Overwritten,
  WrongFamily,
  EarlyReturn,
  CountAsBytes,
  NarrowProduct,
  FreedTwice,
  None
};

/// The rule for each fault but `None`.
constexpr std::array rules{"leak",           "leak",          "mismatched-free",
                           "leak",           "size-mismatch", "latent-overflow",
                           "mismatched-free"};

class ClassWriter {
 public:
  ClassWriter(unsigned seed, Fault fault) : random_(seed), fault_(fault) {
    for (std::size_t i = 0, count = 2 + pick(4); i < count; ++i) {
      members_.push_back({.name = fmt::format("m{}_{}", i, pick(1000)),
                          .type = std::array{"float", "double", "int", "short"}.at(pick(4)),
                          .is_pinned = pick(3) == 0});
    }
    victim_ = pick(members_.size());
    has_macro_ = pick(2) == 0;
    declare();
    define_constructor();
    define_resize();
    define_run();
    define_destructor();
  }

  std::string text;
  std::vector<unsigned> faulty_lines;

 private:
  struct Member {
    std::string name;
    std::string type;
    bool is_pinned = false;
  };

  std::size_t pick(std::size_t count) { return random_() % count; }

  [[nodiscard]] bool has(Fault fault, const Member& member) const {
    return fault_ == fault && &member == &members_[victim_];
  }

  void add(const std::string& line, bool is_faulty = false) {
    text += line + '\n';
    if (is_faulty) faulty_lines.push_back(std::ranges::count(text, '\n'));
  }

  [[nodiscard]] std::string checked(const std::string& call) const {
    return has_macro_ ? fmt::format("  CHECK({});", call) : fmt::format("  {};", call);
  }

  [[nodiscard]] std::string allocation(const Member& member, const std::string& bytes) const {
    return checked(
        fmt::format("cudaMalloc{}(&{}, {})", member.is_pinned ? "Host" : "", member.name, bytes));
  }

  static std::string release(const Member& member, bool is_pinned) {
    return fmt::format("  cudaFree{}({});", is_pinned ? "Host" : "", member.name);
  }

  void declare() {
    add("#include <cuda_runtime.h>\n#include <cstdlib>");
    add("#define CHECK(call) do { if ((call) != cudaSuccess) abort(); } while (0)");
    add("struct Shape { int rows; int columns; };\nclass Solver {\n public:");
    add("  Solver(const Shape& shape, const void* host);\n  ~Solver();");
    add("  void resize(size_t cells);\n  int run(void* host, bool is_dry);");
    add(" private:\n  size_t cells_;");
    for (const Member& member : members_) add(fmt::format("  {}* {};", member.type, member.name));
    add("};");
  }

  void define_constructor() {
    add("Solver::Solver(const Shape& shape, const void* host) {");
    const bool is_narrow = fault_ == Fault::NarrowProduct;
    add(fmt::format("  cells_ = {}(shape.rows) * shape.columns;", is_narrow ? "" : "size_t"),
        is_narrow);
    for (const Member& member : members_) {
      const std::string bytes = fmt::format("cells_ * sizeof({})", member.type);
      const bool is_count = has(Fault::CountAsBytes, member);
      add(allocation(member, is_count ? "cells_" : bytes),
          has(Fault::MissedByDestructor, member) || has(Fault::Overwritten, member));
      add(checked(fmt::format("cudaMemcpy({}, host, {}, cudaMemcpyDefault)", member.name, bytes)),
          is_count);
    }
    add("}");
  }

  void define_resize() {
    add("void Solver::resize(size_t cells) {\n  cells_ = cells;");
    for (const Member& member : members_) {
      if (!has(Fault::Overwritten, member)) add(release(member, member.is_pinned));
      add(allocation(member, fmt::format("cells * sizeof *{}", member.name)),
          has(Fault::MissedByDestructor, member) || has(Fault::Overwritten, member));
      add(checked(fmt::format("cudaMemset({0}, 0, cells * sizeof *{0})", member.name)));
    }
    add("}");
  }

  void define_run() {
    const Member scratch{.name = "scratch", .type = "char"};
    add("int Solver::run(void* host, bool is_dry) {\n  char* scratch;");
    add(allocation(scratch, "cells_"), fault_ == Fault::EarlyReturn);
    add(checked("cudaMemset(scratch, 0, cells_)"));
    add("  if (is_dry) {");
    if (fault_ != Fault::EarlyReturn) add(release(scratch, false));
    add("    return 1;\n  }");
    add(checked("cudaMemcpy(host, scratch, cells_, cudaMemcpyDeviceToHost)"));
    add(release(scratch, false) + "\n  return 0;\n}");
  }

  void define_destructor() {
    add("Solver::~Solver() {");
    for (const Member& member : members_) {
      const bool is_wrong = has(Fault::WrongFamily, member);
      if (!has(Fault::MissedByDestructor, member))
        add(release(member, member.is_pinned != is_wrong), is_wrong);
    }
    if (const Member& twice = members_[victim_]; has(Fault::FreedTwice, twice))
      add(release(twice, twice.is_pinned), true);
    add("}");
  }

  std::mt19937 random_;
  Fault fault_;
  std::vector<Member> members_;
  std::size_t victim_ = 0;
  bool has_macro_ = false;
};

class PlantedFaultTest : public FrontendTest, public testing::WithParamInterface<unsigned> {
 protected:
  Findings warnings_in(const std::string& text) {
    write("solver.cu", text);
    Request whole;
    whole.sources = request;
    whole.sources.files = {"solver.cu"};
    Findings warnings;
    for (const Result& result : run(whole).results) {
      std::ranges::copy_if(result.findings, std::back_inserter(warnings),
                           [](const Finding& each) { return each.severity != Severity::Note; });
    }
    return warnings;
  }
};

TEST_P(PlantedFaultTest, IsFoundThereAndNotInTheTwin) {
  const std::size_t kind = GetParam() % rules.size();
  const ClassWriter faulty(GetParam(), static_cast<Fault>(kind));
  const Findings found = warnings_in(faulty.text);
  EXPECT_FALSE(found.empty()) << faulty.text;
  for (const Finding& finding : found) {
    EXPECT_EQ(finding.rule, rules.at(kind)) << finding.message << '\n' << faulty.text;
    EXPECT_THAT(faulty.faulty_lines, testing::Contains(finding.where.line))
        << finding.message << '\n'
        << faulty.text;
  }
  const ClassWriter twin(GetParam(), Fault::None);
  for (const Finding& finding : warnings_in(twin.text))
    ADD_FAILURE() << finding.message << '\n' << twin.text;
}

INSTANTIATE_TEST_SUITE_P(Seeds, PlantedFaultTest, testing::Range(0U, 28U));

}  // namespace
}  // namespace vramfit::pipeline
