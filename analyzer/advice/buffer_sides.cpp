#include "analyzer/advice/buffer_sides.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "analyzer/footprint/element.h"
#include "analyzer/support/lists.h"
#include "analyzer/support/strings.h"

namespace vramfit::advice {
namespace {

constexpr Integer nearness = 16;
/// Smaller counts are often equal by chance.
constexpr Integer least_telling_count = 1024;

/// The words of a name, without those that only say which processor has it, or that it is a member.
std::string stem_of(const std::string& name) {
  static const std::set<std::string, std::less<>> markers{"d",    "h",   "dev", "device",
                                                          "host", "gpu", "cpu", "m"};
  std::vector<std::string> words(1);
  for (const unsigned char letter : name) {
    const bool follows_lower =
        !words.back().empty() && std::islower(static_cast<unsigned char>(words.back().back())) != 0;
    if (std::isalnum(letter) == 0 || (std::isupper(letter) != 0 && follows_lower))
      words.emplace_back();
    if (std::isalnum(letter) != 0) words.back() += static_cast<char>(letter);
  }
  std::string stem;
  for (const std::string& word : words) {
    if (!markers.contains(lower_case(word))) stem += lower_case(word);
  }
  return stem.empty() ? name : stem;
}

std::vector<std::string> stems_of(std::string_view name) {
  std::vector<std::string> stems;
  for (std::string last; !(last = last_member(name)).empty();) {
    stems.push_back(stem_of(last));
    name = name.substr(0, name.rfind(last));
    name = name.substr(0, name.find_last_not_of(".->") + 1);
  }
  return stems;
}

/// Bytes may be the elements, but as often they are only room for something else.
bool is_typed(const Element* element) { return element != nullptr && element->bytes > 1; }

/// A buffer of bytes keeps its type where it has about as many as the other has elements or
/// numbers.
const Element* element_of(const Side& side, const Side& other) {
  const Element* own = side.site().element.get();
  const Element* others = other.site().element.get();
  if (own == nullptr) return others;
  if (is_typed(own) || !is_typed(others)) return own;
  const Integer elements = other.content / others->bytes;
  const bool counts_match = are_near(side.content, elements) ||
                            are_near(side.content, elements * others->scalars) ||
                            are_near(side.content, elements / other.count);
  return counts_match ? own : others;
}

bool counts_agree(const Side& gpu, const Side& cpu, bool (*agree)(Integer, Integer)) {
  const Counts mine(gpu, cpu);
  const Counts theirs(cpu, gpu);
  return agree(mine.elements_each, theirs.elements_each) || agree(mine.elements, theirs.elements) ||
         agree(mine.scalars, theirs.scalars) || agree(mine.scalars / gpu.count, theirs.scalars);
}

/// Two sizes that follow different inputs are equal by chance.
bool formulas_differ(const Growth& one, const Growth& other) {
  const auto factors = [](const Growth& growth) {
    const auto all = mapped(growth.terms, &Growth::Term::factor);
    return std::set(all.begin(), all.end());
  };
  return one.is_known() && other.is_known() && factors(one) != factors(other);
}

/// A mesh has as many indices as values, and a port does not turn the one into the other.
bool kinds_differ(const Element* one, const Element* other) {
  const auto is_among = [](const Element* type, std::initializer_list<std::string_view> endings) {
    return type != nullptr && std::ranges::any_of(endings, [&](std::string_view each) {
             return type->name == each || type->name.ends_with(" " + std::string(each));
           });
  };
  const auto is_real_and_whole = [&](const Element* real, const Element* whole) {
    return is_among(real, {"float", "double"}) && is_among(whole, {"int", "long", "short"});
  };
  return is_real_and_whole(one, other) || is_real_and_whole(other, one);
}

std::size_t shared_names(const Side& one, const Side& other) {
  return std::ranges::mismatch(one.stems, other.stems).in1 - one.stems.begin();
}

}  // namespace

bool are_near(Integer one, Integer other) {
  return one > 0 &&
         (std::max(one, other) - std::min(one, other)) * nearness <= std::min(one, other);
}

Side::Side(const Holding& own)
    : holding(&own),
      name(own.name()),
      stems(stems_of(own.site.title())),
      growth(&own.growth),
      count(own.count()),
      content(own.bytes() - own.pitch_bytes),
      left(content) {}

Side::Side(const Holding& whole, const ArenaPart& part)
    : holding(&whole),
      name(part.name.empty() ? "the rest of " + whole.name() : "`" + part.name + "`"),
      stems(stems_of(part.name)),
      growth(&part.growth),
      count(whole.count()),
      content(part.bytes),
      left(content) {}

bool Side::is_copied_with(const Side& host) const {
  return std::ranges::any_of(holding->copied_with, [&](const Site& each) {
    return each.where == host.site().where && each.title() == host.site().title();
  });
}

bool Side::is_workspace() const {
  if (holding->buffer.space == Space::Array) return false;
  return holding->buffer.space == Space::Library || site().title().empty() ||
         (!is_typed(site().element.get()) && holding->first_use && !holding->reaches_own_kernel &&
          !is_copied() && holding->exchanges.empty());
}

Counts::Counts(const Side& side, const Side& other) {
  if (const Element* type = element_of(side, other)) {
    bytes = type->bytes;
    data_bytes = type->data_bytes;
    scalars_each = std::max<Integer>(type->scalars, 1);
  }
  elements = side.content / bytes;
  elements_each = elements / side.count;
  scalars = elements * scalars_each;
  scalars_left = side.left * scalars_each / bytes;
}

std::optional<Link> link_of(Side& gpu, Side& cpu, bool is_path) {
  Link link{&gpu, &cpu, false, shared_names(gpu, cpu), counts_agree(gpu, cpu, are_near)};
  link.flows = link.has_same_count && gpu.is_copied_with(cpu);
  const auto are_equal = [](Integer one, Integer other) {
    return one >= least_telling_count && one == other;
  };
  const bool is_alike = is_path && !gpu.is_workspace() && counts_agree(gpu, cpu, are_equal) &&
                        !formulas_differ(*gpu.growth, *cpu.growth) &&
                        !kinds_differ(gpu.site().element.get(), cpu.site().element.get());
  return link.is_joined() || is_alike ? std::optional(link) : std::nullopt;
}

std::vector<Side> sides_of(const std::vector<Holding>& own, const std::vector<Holding>& others) {
  std::vector<Side> sides;
  for (const Holding& holding : own) {
    const Side whole(holding);
    const auto stands_for_it = [&](const Holding& each) {
      const Side other(each);
      const bool is_namesake = shared_names(whole, other) > 0;
      return (is_namesake && each.parts.empty()) ||
             ((is_namesake || whole.is_copied_with(other) || other.is_copied_with(whole)) &&
              counts_agree(whole, other, [](Integer a, Integer b) { return a == b; }));
    };
    const auto has_counterpart = [&](const ArenaPart& part) {
      return std::ranges::any_of(others, [&](const Holding& each) {
        return !each.parts.empty() || counts_agree(Side(holding, part), Side(each), are_near);
      });
    };
    if (holding.pitch_bytes > 0 || std::ranges::none_of(holding.parts, has_counterpart) ||
        std::ranges::any_of(others, stands_for_it)) {
      sides.push_back(whole);
      continue;
    }
    for (const ArenaPart& part : holding.parts) sides.emplace_back(holding, part);
  }
  return sides;
}

}  // namespace vramfit::advice
