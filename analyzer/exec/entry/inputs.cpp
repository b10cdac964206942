#include "analyzer/exec/entry/inputs.h"

#include <algorithm>

namespace vramfit {
namespace {

constexpr std::size_t most_digits = 18;

const KnownInput& enter(InputBook& book, KnownInput input) {
  const auto found = std::ranges::find(book.inputs, input.key, &KnownInput::key);
  if (found != book.inputs.end()) return *found;
  // In a formula, an arrow would read as a subtraction and a comparison.
  for (std::size_t at = 0; (at = input.name.find("->")) != std::string::npos;)
    input.name.replace(at, 2, ".");
  const std::string stem = input.name;
  for (int copy = 2; book.find(input.name) != nullptr; ++copy) {
    input.name = stem + "_" + std::to_string(copy);
  }
  return book.inputs.emplace_back(std::move(input));
}

}  // namespace

std::optional<std::size_t> KnownInput::position() const {
  const auto* argument = std::get_if<origins::Argument>(&origin);
  return argument != nullptr ? std::optional(argument->index) : std::nullopt;
}

const KnownInput* InputBook::find(std::string_view name) const {
  const auto found = std::ranges::find(inputs, name, &KnownInput::name);
  return found != inputs.end() ? &*found : nullptr;
}

std::optional<std::size_t> number_in_argument(std::string_view word) {
  const std::size_t start = word.find_last_not_of("0123456789") + 1;
  const bool stands_alone = start == 0 || word[start - 1] == '=';
  if (!stands_alone || start == word.size() || word[start] == '0') return std::nullopt;
  return word.size() - start <= most_digits ? std::optional(start) : std::nullopt;
}

Range InputReader::counts_at(const Facts& facts, const KnownInput& input) const {
  if (!argument_count) return {};
  return intersect(facts.range(*argument_count), {input.position().value_or(0) + 1, unbounded});
}

void InputReader::note_reading(const Facts& facts, std::uint64_t key) {
  std::vector<KnownInput>& inputs = request_.book->inputs;
  const auto found = std::ranges::find(inputs, key, &KnownInput::key);
  if (found == inputs.end() || !argument_count) return;
  const Range counts = counts_at(facts, *found);
  if (!counts.empty()) found->argument_count = hull(found->argument_count, counts);
}

Expr InputReader::read(const Facts& facts, KnownInput input, SiteId site, CauseId cause,
                       Range open) {
  input.where = recorder_.footprint.sites[site].where;
  input.argument_count = counts_at(facts, input);
  note_reading(facts, input.key);
  const KnownInput& known = enter(*request_.book, std::move(input));
  const InputChoices& choices = request_.choices;
  const auto fixed = choices.fixed.find(known.name);
  if (fixed != choices.fixed.end()) return fixed->second;
  if (choices.rest == InputChoices::Rest::Given && is_choice(known.origin))
    return recorder_.symbol(cause, open);
  if (choices.rest == InputChoices::Rest::Given) open = intersect(known.range, {1, unbounded});
  return recorder_.input(known.name, known.origin, site, cause, open);
}

std::optional<bool> InputReader::is_set(const ValueOrigin& variable) const {
  const InputChoices& choices = request_.choices;
  for (const KnownInput& input : request_.book->inputs) {
    if (input.origin != variable) continue;
    if (choices.rest == InputChoices::Rest::Given || choices.fixed.contains(input.name))
      return true;
  }
  return choices.rest == InputChoices::Rest::Open ? std::nullopt : std::optional(false);
}

bool is_command_line(const Cause& cause) {
  return cause.origin == ValueOrigin(origins::CommandLine::Whole) ||
         cause.origin == ValueOrigin(origins::CommandLine::Options);
}

}  // namespace vramfit
