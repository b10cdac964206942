#include "driver/pipeline/commit/unseen_code.h"

#include <fmt/format.h>

#include "report/text/text_layout.h"

namespace vramfit::pipeline {
namespace {

using project::Definition;
using project::FileId;

constexpr std::size_t longest_reason = 300;

bool has_code_among(const Program& program, project::SourceMap& map,
                    std::span<const project::FileLine> lines) {
  return std::ranges::any_of(program.calls_by_users(), [&](const Location& call) {
    return std::ranges::count(lines, call.line, &project::FileLine::line) != 0 &&
           line_of(map, call).file == lines.front().file;
  });
}

}  // namespace

Finding not_analysed_finding(Location where, std::string message, std::string help) {
  return {.rule = std::string(not_analysed.name),
          .severity = Severity::Warning,
          .where = std::move(where),
          .message = std::move(message),
          .help = std::move(help)};
}

std::optional<Finding> unseen_file(const SourceCommand& command, const CompileRequest& sources,
                                   const Program& program) {
  const FilePath file = real_path(command.directory / command.file);
  if (is_fortran(file)) return std::nullopt;
  project::SourceMap map({});
  const FileId id = map.id_of(file);
  for (const Omission& omission : program.omissions()) {
    if (omission.is_whole_file && real_path(omission.where.file) == file && map.may_use_gpu(id))
      return not_analysed_finding(omission.where, "the result leaves out " + omission.what);
  }
  std::vector<std::string> flags = command.flags;
  std::ranges::copy(sources.flags, std::back_inserter(flags));
  const std::vector<project::FileLine> off = switched_off_allocations(map, id, flags);
  // The text cannot tell what a header that a flag leads to defines, but the program can.
  if (off.empty() || has_code_among(program, map, off)) return std::nullopt;
  const std::vector<std::string> switches =
      project::Conditions(map, id, project::macros_in(flags)).turn_on(off);
  return not_analysed_finding(
      {shown(file), off.front().line, 1}, "all the GPU allocations of this file are switched off",
      switches.empty() ? "" : fmt::format("give `{}` to analyse them", fmt::join(switches, " ")));
}

bool UnseenCode::was_compiled(const FunctionCheck& check, const changes::Reached& function) {
  return std::ranges::any_of(check.functions, [&](const Location& where) {
    return function.definition->lines.contains(where.line) &&
           line_of(context_.repository.map(), where).file == function.file;
  });
}

std::string UnseenCode::why_unseen(const project::Conditions& conditions,
                                   const FunctionCheck& check, const changes::Reached& function,
                                   project::Lines lines) {
  project::SourceMap& map = context_.repository.map();
  if (conditions.is_off({function.file, lines.last})) return "a macro switches it off";
  for (const Omission& omission : check.omissions) {
    if (function.definition->lines.contains(omission.where.line) &&
        line_of(map, omission.where).file == function.file)
      return "it is in " + omission.what;
  }
  if (was_compiled(check, function))
    return fmt::format("the analysis of `{}` did not reach it", function.definition->name());
  return fmt::format("these files do not compile or instantiate `{}`", function.definition->name());
}

void UnseenCode::add_dropped_lines(const FunctionCheck& check, std::size_t owner) {
  project::SourceMap& map = context_.repository.map();
  for (const SizeSurvey& survey : check.surveys) {
    for (const Cause& cause : survey.footprint.causes) {
      const Location& where = survey.footprint.sites[cause.site].where;
      if (cause.kind != Cause::Kind::Dropped || where.file.empty()) continue;
      const project::FileLine place = line_of(map, where);
      const project::Lines lines{place.line, place.line};
      const auto allocates = [&](const project::Word& word) {
        return map.may_allocate(word.text, 1);
      };
      if (context_.reach.at(place) != nullptr &&
          std::ranges::any_of(map.listing(place.file).code_in(lines), allocates) &&
          (causes_ == nullptr || causes_->behind({&place, 1}) != nullptr))
        doubts_[place.file].try_emplace(place.line, Doubt{lines, "it is " + cause.what, owner});
    }
  }
}

void UnseenCode::add(FileId source, std::span<const std::string> flags, const FunctionCheck& check,
                     std::size_t owner) {
  project::SourceMap& map = context_.repository.map();
  for (const SizeSurvey& survey : check.surveys) {
    // Whatever the analysis says of a call, it has a site for it.
    for (const Allocation& request : survey.footprint.allocations) {
      for (const Frame& frame : survey.footprint.sites[request.site].path)
        seen_[line_of(map, frame.where).file].insert(frame.where.line);
    }
  }
  add_dropped_lines(check, owner);
  const project::Conditions conditions(map, source, project::macros_in(flags));
  for (const changes::Reached& each : context_.reach.all()) {
    const Definition& function = *each.definition;
    if (function.kind != Definition::Kind::Function || function.is_device_code ||
        !map.is_or_includes(source, each.file))
      continue;
    std::vector<project::Lines> statements = changes::allocating_statements(map.listing(each.file));
    std::erase_if(statements, [&](project::Lines lines) {
      return !function.lines.contains(lines.last) ||
             (causes_ != nullptr ? causes_->behind(each.file, lines) == nullptr
                                 : !context_.reach.edited().contains(each.file));
    });
    // Another arm of the `#if` shows what the change does to the size.
    const auto is_off = [&](project::Lines lines) {
      return conditions.is_off({each.file, lines.last});
    };
    if (causes_ != nullptr && !std::ranges::all_of(statements, is_off)) {
      std::erase_if(statements, [&](project::Lines lines) {
        const project::FileLine place{each.file, lines.last};
        return is_off(lines) && causes_->in_calls({&place, 1}) == nullptr;
      });
    }
    // It may allocate through a wrapper or a container.
    const bool is_edited =
        each.cause != nullptr && each.calls == 0 && each.cause->at.line < function.lines.last &&
        context_.reach.at(line_of(map, context_.base->edits().place_of(*each.cause))) == &each;
    if (statements.empty() && is_edited && map.may_allocate(function, 1)) {
      const auto line = static_cast<unsigned>(each.cause->at.line + 1);
      if (was_compiled(check, each)) {
        seen_[each.file].insert(line);
      } else {
        statements.push_back({line, line});
      }
    }
    for (const project::Lines lines : statements) {
      if (!conditions.is_for_other_build({each.file, lines.last}))
        doubts_[each.file].try_emplace(
            lines.first, Doubt{lines, why_unseen(conditions, check, each, lines), owner});
    }
  }
}

std::vector<std::pair<std::size_t, Finding>> UnseenCode::findings() const {
  std::vector<std::pair<std::size_t, Finding>> all;
  for (const auto& [file, doubts] : doubts_) {
    const std::size_t before = all.size();
    const std::set<unsigned> seen = seen_.contains(file) ? seen_.at(file) : std::set<unsigned>();
    for (const auto& [line, doubt] : doubts) {
      if (seen.lower_bound(doubt.lines.first) != seen.upper_bound(doubt.lines.last)) continue;
      const Location where{shown(context_.repository.map().path(file)), doubt.lines.last, 1};
      const std::string reason = shortened(doubt.reason, longest_reason);
      if (all.size() > before) {
        all.back().second.related.push_back({where, "nor was this: " + reason});
      } else {
        all.emplace_back(doubt.owner,
                         not_analysed_finding(where, "an allocation was not analysed: " + reason));
      }
    }
  }
  return all;
}

}  // namespace vramfit::pipeline
