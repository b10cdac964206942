#include "driver/pipeline/commit/growth_findings.h"

#include <fmt/format.h>

#include "analyzer/support/lists.h"
#include "driver/changes/blame/blame.h"
#include "driver/changes/compare/growth.h"
#include "driver/project/sources/words.h"

namespace vramfit::pipeline {
namespace {

using changes::Growth;

bool passes_through(const Site& site, const Location& call) {
  return std::ranges::count(site.path, call, &Frame::where) != 0;
}

std::string sentence_of(const Growth& growth) {
  const Site& site = growth.site;
  const std::string call = site.spelling.empty() ? site.call : site.spelling;
  if (growth.kind == Growth::Kind::Passed) {
    return fmt::format("the size that goes to `{}`{} {}", call,
                       site.name.empty() ? "" : fmt::format(" for `{}`", site.name), growth.text);
  }
  return site.name.empty() ? fmt::format("the buffer of `{}` {}", site.call, growth.text)
                           : fmt::format("`{}` {}", site.name, growth.text);
}

}  // namespace

std::string callee_name(const Site& site) {
  const std::string& name = site.call.empty() ? site.spelling : site.call;
  return name.substr(name.find_last_of(":.>") + 1);
}

GrowthFindings::GrowthFindings(const ChangeContext& context)
    : causes(context.repository.map(), context.base->edits(), context.reach), context_(context) {}

std::vector<project::FileLine> GrowthFindings::calls_of(const Site& site) {
  return mapped(site.path,
                [&](const Frame& each) { return line_of(context_.repository.map(), each.where); });
}

bool GrowthFindings::may_allocate(const Site& call) {
  project::SourceMap& map = context_.repository.map();
  return map.definitions_of(callee_name(call)).empty() ? project::names_gpu_allocation(call.spelling)
                                                       : map.may_allocate(callee_name(call));
}

void GrowthFindings::add(const changes::SizeChanges& changes, std::size_t owner) {
  std::ranges::copy(changes.no_larger, std::back_inserter(no_larger_));
  std::ranges::copy(changes.seen, std::back_inserter(seen_));
  for (const Growth& growth : changes.growths) {
    if (growth.kind == Growth::Kind::Passed && !may_allocate(growth.site)) continue;
    const std::vector<project::FileLine> calls = calls_of(growth.site);
    // A request that the base merely did not show has no edit on its way.
    const bool is_added = growth.kind == Growth::Kind::Added;
    const changes::Edit* cause = is_added ? causes.in_calls(calls) : causes.behind(calls);
    const changes::Reached* function = context_.reach.at(calls.back());
    if (cause == nullptr && !is_added && function != nullptr) cause = function->cause;
    if (cause != nullptr) grown_.push_back({growth, cause, owner});
  }
}

void GrowthFindings::add_statics(const FunctionCheck& base, const FunctionCheck& head,
                                 std::size_t owner) {
  for (const StaticData& now : head.statics) {
    const auto old = std::ranges::find(base.statics, now.name, &StaticData::name);
    const std::uint64_t before = old != base.statics.end() ? old->bytes : 0;
    const changes::Reached* reached =
        context_.reach.at(line_of(context_.repository.map(), now.where));
    if (reached == nullptr || std::ranges::count(head.statics, now.name, &StaticData::name) > 1 ||
        !changes::passes_threshold(before, now.bytes, context_.base->threshold()))
      continue;
    const std::string size = to_string(Bytes(now.bytes));
    const std::string text =
        before == 0 ? "is new, and takes " + size
                    : fmt::format("grows from {} to {} ({:.3g} times)", to_string(Bytes(before)),
                                  size, 1.0 * now.bytes / before);
    Site site;
    site.where = now.where;
    site.name = now.name;
    site.path = {{now.where, ""}};
    grown_.push_back(
        {{Growth::Kind::Larger, site, text, "", 1.0 * now.bytes - before}, reached->cause, owner});
  }
}

bool GrowthFindings::is_refuted(const Grown& grown) {
  const Site& site = grown.growth.site;
  // A later compilation has followed the call, and says what becomes of the size.
  if (grown.growth.kind == Growth::Kind::Passed) {
    return std::ranges::any_of(seen_, [&](const Site& each) {
      return each.path.size() > site.path.size() && passes_through(each, site.path.front().where);
    });
  }
  // A parameter has changed its meaning, as from bytes to a count, and the callers with it.
  return std::ranges::any_of(no_larger_, [&](const Site& each) {
    const std::size_t inner = site.path.size();
    return each.path.size() > inner &&
           std::ranges::equal(site.path, at_most(inner, each.path), {}, &Frame::where,
                              &Frame::where) &&
           causes.behind(std::span<const project::FileLine>(calls_of(each)).subspan(inner)) !=
               nullptr;
  });
}

Finding GrowthFindings::finding_for(std::span<const Grown* const> group) const {
  const Growth& largest = group.front()->growth;
  const changes::Edits& edits = context_.base->edits();
  Finding finding{.rule = std::string(allocation_growth.name),
                  .severity = Severity::Warning,
                  .where = edits.place_of(*group.front()->cause),
                  .message = sentence_of(largest),
                  .names = {largest.site.name},
                  .label = changes::what_happened(*group.front()->cause, edits),
                  .function = largest.site.path.back().function,
                  .is_new = true};
  if (group.size() > 1) finding.message += fmt::format(", with {} more", group.size() - 1);
  if (!largest.values.empty()) finding.notes.push_back("the figures are for " + largest.values);
  for (const Grown* each : group) {
    const Location& where = each->growth.site.where;
    const bool is_there =
        where.line == finding.where.line && real_path(where.file) == real_path(finding.where.file);
    if (each != group.front() || !is_there) {
      finding.related.push_back(
          {where, each == group.front() ? "it is allocated here" : sentence_of(each->growth)});
    }
  }
  return finding;
}

std::vector<std::pair<std::size_t, Finding>> GrowthFindings::findings() {
  std::erase_if(grown_, [this](const Grown& each) { return is_refuted(each); });
  // Of the ways to one request, the shortest speaks in the function's own terms.
  sort_stably(grown_, std::less(), [](const Grown& each) { return each.growth.site.path.size(); });
  std::set<std::pair<Location, std::string>> places;
  std::map<const changes::Edit*, std::vector<const Grown*>> groups;
  std::map<const changes::Reached*, const changes::Edit*> first_added;
  for (const Grown& each : grown_) {
    const Site& site = each.growth.site;
    const auto is_same_request = [&](const Grown* other) {
      const std::vector<Frame>& inner = other->growth.site.path;
      return std::ranges::equal(inner, at_most(inner.size(), site.path), {}, &Frame::where,
                                &Frame::where);
    };
    // A function's new buffers are one piece of news.
    const changes::Edit* cause = each.cause;
    if (each.growth.kind == Growth::Kind::Added) {
      const Location edited = context_.base->edits().place_of(*cause);
      const changes::Reached* function = context_.reach.at(line_of(context_.repository.map(), edited));
      cause = first_added.try_emplace(function, cause).first->second;
    }
    std::vector<const Grown*>& group = groups[cause];
    if (std::ranges::none_of(group, is_same_request) &&
        places.emplace(site.where, site.name).second)
      group.push_back(&each);
  }
  std::vector<std::pair<std::size_t, Finding>> all;
  for (auto& [cause, group] : groups) {
    sort_stably(group, std::greater(), [](const Grown* each) { return each->growth.bytes; });
    if (!group.empty()) all.emplace_back(group.front()->owner, finding_for(group));
  }
  return all;
}

}  // namespace vramfit::pipeline
