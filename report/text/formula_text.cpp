
#include <fmt/format.h>

#include <algorithm>

#include "report/text/labels.h"
#include "report/text/text_layout.h"

namespace vramfit {
namespace {

std::string at_place(const Location& where) {
  return where.file.empty() ? "" : " at " + place(where);
}

std::string input_text(const InputSummary& input) {
  std::string text = fmt::format("`{}`", input.name);
  if (input.value) text += fmt::format(" = {}", *input.value);
  if (input.origin != input.name) text += ", from " + input.origin;
  text += at_place(input.where);
  if (input.initial) text += fmt::format(", {} by default", *input.initial);
  return text;
}

std::string others_held(const InputSummary& input, const Formulas& formulas) {
  std::vector<std::string> others;
  for (const InputSummary& other : formulas.inputs) {
    if (other.held && other.name != input.name)
      others.push_back(fmt::format("`{}` = {}", other.name, *other.held));
  }
  return others.empty() ? "" : fmt::format(", with {}", fmt::join(others, ", "));
}

bool is_extent(const InputSummary& input, const Formulas& formulas) {
  return std::ranges::any_of(formulas.tensors, [&](const auto& each) {
    return std::ranges::count(each.second.extents, TensorSpec::Extent(input.name)) != 0;
  });
}

std::string defaults_text(const DefaultRun& run) {
  return fmt::format("{}; total {} ({})", peaks_text(run.peaks, 0), to_string(run.total),
                     to_string(run.verdict));
}

}  // namespace

std::vector<std::pair<std::string, std::string>> formula_lines(const Formulas& formulas) {
  constexpr std::array limits{"", " (a size overflows after that)", " (the program refuses more)",
                              " (all that its type holds)"};
  std::vector<std::pair<std::string, std::string>> lines;
  for (std::size_t i = 0; i < formulas.peaks.size(); ++i) {
    if (!formulas.peaks[i].empty())
      lines.emplace_back(fmt::format("{} bytes", peak_kinds[i].first), formulas.peaks[i].text);
  }
  for (std::size_t i = 0; i < formulas.kept.size(); ++i) {
    if (!formulas.kept[i].empty())
      lines.emplace_back(fmt::format("{} bytes kept", peak_kinds[i].first), formulas.kept[i].text);
  }
  for (const auto& [path, tensor] : formulas.tensors)
    lines.emplace_back("tensor", fmt::format("{}={}", path, to_string(tensor)));
  for (const auto& [size, when] : formulas.copies) {
    lines.emplace_back(
        "copies",
        fmt::format("{}{}, if {}", size.bytes.empty() ? "a tensor" : size.bytes + " bytes",
                    at_place(size.site.where), when));
  }
  if (!formulas.conditions.empty())
    lines.emplace_back("holds where", fmt::format("{}", fmt::join(formulas.conditions, ", ")));
  if (formulas.defaults) lines.emplace_back("by default", defaults_text(*formulas.defaults));
  for (const InputSummary& input : formulas.inputs) {
    if (!input.largest_fit && !input.value && is_extent(input, formulas)) continue;
    lines.emplace_back("input", input_text(input));
    const std::string others = others_held(input, formulas);
    if (const auto& fit = input.largest_fit) {
      lines.emplace_back("  largest fit",
                         fmt::format("`{}` = {}{}{}", input.name, fit->value, others,
                                     limits.at(static_cast<unsigned>(fit->limit))));
    }
    if (const auto& overflow = input.first_overflow) {
      lines.emplace_back("  32-bit overflow",
                         fmt::format("from `{}` = {}{}, in the size{}", input.name, overflow->value,
                                     others, at_place(overflow->where)));
    }
  }
  return lines;
}

}  // namespace vramfit
