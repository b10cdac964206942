#include "analyzer/exec/entry/inputs.h"

#include <algorithm>
#include <charconv>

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

Range counts_at(const Machine& machine, const Facts& facts, const KnownInput& input) {
  if (!machine.argument_count) return {};
  return intersect(facts.range(*machine.argument_count),
                   {input.position().value_or(0) + 1, unbounded});
}

}  // namespace

std::optional<std::size_t> KnownInput::position() const {
  constexpr std::string_view prefix = "argv[";
  if (!origin.starts_with(prefix)) return std::nullopt;
  std::size_t index = 0;
  std::from_chars(origin.data() + prefix.size(), origin.data() + origin.size(), index);
  return index;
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

void note_reading(Machine& machine, const Facts& facts, std::uint64_t key) {
  std::vector<KnownInput>& inputs = machine.request.book->inputs;
  const auto found = std::ranges::find(inputs, key, &KnownInput::key);
  if (found == inputs.end() || !machine.argument_count) return;
  const Range counts = counts_at(machine, facts, *found);
  if (!counts.empty()) found->argument_count = hull(found->argument_count, counts);
}

Expr read_input(Machine& machine, const Facts& facts, KnownInput input, SiteId site, CauseId cause,
                Range open) {
  input.where = machine.ledger.footprint.sites[site].where;
  input.argument_count = counts_at(machine, facts, input);
  note_reading(machine, facts, input.key);
  const KnownInput& known = enter(*machine.request.book, std::move(input));
  const InputChoices& choices = machine.request.choices;
  const auto fixed = choices.fixed.find(known.name);
  if (fixed != choices.fixed.end()) return fixed->second;
  if (choices.rest == InputChoices::Rest::Given) open = intersect(known.range, {1, unbounded});
  return machine.ledger.input(known.name, known.origin, site, cause, open);
}

std::optional<bool> is_variable_set(const Machine& machine, std::string_view origin) {
  const InputChoices& choices = machine.request.choices;
  for (const KnownInput& input : machine.request.book->inputs) {
    if (input.origin != origin) continue;
    if (choices.rest == InputChoices::Rest::Given || choices.fixed.contains(input.name))
      return true;
  }
  return choices.rest == InputChoices::Rest::Open ? std::nullopt : std::optional(false);
}

bool is_option_loop(const Machine& machine, const Block& header) {
  return machine.argument_count && machine.request.book->option_loops.contains(&header);
}

bool is_command_line(const Cause& cause) {
  return cause.kind == Cause::Kind::Argument && cause.what.ends_with("the command line");
}

}  // namespace vramfit
