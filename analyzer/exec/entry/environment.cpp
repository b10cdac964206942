#include "analyzer/exec/entry/environment.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzer/exec/tuning.h"

namespace vramfit {

bool EnvironmentReader::is_unset(const std::string& name) {
  const bool is_unset = unset_.contains(name);
  (is_unset ? read_as_unset_ : open_).insert(name);
  return is_unset;
}

const std::string* EnvironmentReader::variable_of(CauseId cause) const {
  const auto* variable =
      std::get_if<origins::Environment>(&recorder_.footprint.causes[cause].origin);
  return variable != nullptr ? &variable->name : nullptr;
}

bool EnvironmentReader::is_text(const std::string& name) const {
  const ValueOrigin origin = origins::Environment{name};
  return request_.book != nullptr && !request_.budgets.is_rationed &&
         std::ranges::count(request_.book->inputs, origin, &KnownInput::origin) == 0;
}

bool EnvironmentReader::note_fork(CauseId cause) {
  const std::string* name = variable_of(cause);
  return name != nullptr && open_.contains(*name) &&
         ++forks_[*name] == tuning::forks_on_one_variable && is_text(*name);
}

bool EnvironmentReader::note_lost_pointer(CauseId cause) {
  const std::string* name = variable_of(cause);
  return name != nullptr && open_.contains(*name) && is_text(*name) && unset_.insert(*name).second;
}

bool EnvironmentReader::has_open_texts() const {
  return std::ranges::any_of(open_, [this](const std::string& name) { return is_text(name); });
}

bool EnvironmentReader::unset_texts() {
  const std::size_t before = unset_.size();
  std::ranges::copy_if(open_, std::inserter(unset_, unset_.end()),
                       [this](const std::string& name) { return is_text(name); });
  return unset_.size() > before;
}

bool EnvironmentReader::unset_all_but(const std::set<CauseId>& needed) {
  // A number may reach a size in code that the pass has lost, so it stays an input.
  std::set<std::string> names = open_;
  std::erase_if(names, [this](const std::string& name) { return !is_text(name); });
  for (const CauseId cause : needed) {
    if (const std::string* name = variable_of(cause)) names.erase(*name);
  }
  unset_.insert(names.begin(), names.end());
  return !names.empty();
}

void EnvironmentReader::list_unset() const {
  if (read_as_unset_.empty()) return;
  recorder_.footprint.assumptions.push_back(fmt::format(
      "the environment does not set `{}`; --env gives a value", fmt::join(read_as_unset_, "`, `")));
}

}  // namespace vramfit
