// Objects with slabs, against a plain array of bytes.
#include "analyzer/exec/memory/object.h"

#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>

#include <fstream>
#include <random>

#include "analyzer/frontend/compile.h"

namespace vramfit {
namespace {

constexpr std::uint64_t slabs = 12;
constexpr std::uint64_t size = slabs * Slab::size;
constexpr int unknown = -1;

Program empty_program() {
  llvm::SmallString<128> path;
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("vramfit-object", "cpp", path));
  const llvm::FileRemover remover(path);
  std::ofstream(path.c_str()) << "int main() {}";
  CompileRequest request;
  request.files = {path.c_str()};
  return compile(request);
}

struct Twin {
  Object object{size, Value::known(0)};
  std::vector<int> bytes = std::vector<int>(size);
};

class Slabs : public testing::Test {
 protected:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  /// Often at the edge of a slab or a page.
  std::uint64_t place() {
    constexpr std::array<std::uint64_t, 3> units{Slab::size, Page::size, 1};
    return llvm::alignDown(below(size), units.at(below(units.size())));
  }

  void add_slab(Twin& twin) {
    const std::uint64_t index = below(slabs);
    Slab slab;
    for (unsigned at = 0; at < Slab::size; ++at)
      twin.bytes[index * Slab::size + at] = slab.bytes[at] = below(256);
    twin.object.set_slab(index, Shared(slab));
  }

  void change(Twin& twin, const Twin& other) {
    const std::uint64_t begin = place();
    const std::uint64_t from = place();
    const bool is_known = below(3) != 0;
    const std::uint64_t kind = below(5);
    const std::uint64_t bytes =
        std::min(kind == 0 ? 1 + below(8) : place(), size - std::max(begin, from));
    const Value value = is_known ? Value::known(0x2A) : Value::unknown(0);
    if (kind == 0) {
      twin.object.write(begin, bytes, value, values_);
      std::fill_n(&twin.bytes[begin], bytes, is_known ? 0 : unknown);
      twin.bytes[begin] = is_known ? 0x2A : unknown;
    } else if (kind == 1) {
      twin.object.fill({begin, begin + bytes}, value, values_);
      std::fill_n(&twin.bytes[begin], bytes, is_known ? 0x2A : unknown);
    } else if (kind == 2) {
      twin.object.copy(begin, other.object, {from, from + bytes}, values_);
      std::copy_n(&other.bytes[from], bytes, &twin.bytes[begin]);
    } else {
      for (std::uint64_t count = 1 + below(slabs); count > 0; --count) add_slab(twin);
    }
  }

  std::vector<int> bytes_of(const Object& object) {
    std::vector<int> bytes;
    for (std::uint64_t at = 0; at < size; ++at) {
      const Value value = object.read(at, 1, values_);
      bytes.push_back(value.is_known() ? static_cast<int>(value.bits()) : unknown);
    }
    return bytes;
  }

  /// Two that share what they had before some changes.
  std::pair<Twin, Twin> forked() {
    Twin source;
    Twin one;
    for (int i = 0; i < 4; ++i) change(source, one);
    for (int i = 0; i < 4; ++i) change(one, source);
    Twin other = one;
    for (std::uint64_t i = below(3); i > 0; --i) change(one, source);
    for (std::uint64_t i = below(3); i > 0; --i) change(other, source);
    return {one, other};
  }

  Values& values() { return values_; }

 private:
  Program program_ = empty_program();
  Recorder recorder_{program_};
  Values values_{recorder_};
  std::mt19937_64 random_{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
};

TEST_F(Slabs, HoldWhatWasWritten) {
  for (int round = 0; round < 30; ++round) {
    const auto [one, other] = forked();
    ASSERT_EQ(bytes_of(one.object), one.bytes) << round;
    ASSERT_EQ(bytes_of(other.object), other.bytes) << round;
  }
}

TEST_F(Slabs, NoKnownByteChangesOutsideADifference) {
  for (int round = 0; round < 30; ++round) {
    auto [one, other] = forked();
    for (const auto& [span, mine, theirs] : one.object.differences(other.object, values())) {
      if (mine.is(Value::Kind::Unknown) || span.begin >= size) continue;
      std::fill_n(&one.bytes[span.begin], std::min(span.end, size) - span.begin, unknown);
    }
    for (std::uint64_t at = 0; at < size; ++at)
      ASSERT_TRUE(one.bytes[at] == unknown || one.bytes[at] == other.bytes[at])
          << round << " " << at;
  }
}

TEST_F(Slabs, AMergeKnowsOnlyWhatBothSidesDo) {
  std::uint64_t known = 0;
  for (int round = 0; round < 30; ++round) {
    auto [one, other] = forked();
    one.object.merge(values().recorder().symbol(0, {0, 1}), other.object, values());
    const std::vector<int> merged = bytes_of(one.object);
    for (std::uint64_t at = 0; at < size; ++at) {
      if (merged[at] == unknown) continue;
      ASSERT_TRUE(merged[at] == one.bytes[at] && merged[at] == other.bytes[at])
          << round << " " << at;
      ++known;
    }
  }
  EXPECT_GT(known, 5 * size);
}

}  // namespace
}  // namespace vramfit
