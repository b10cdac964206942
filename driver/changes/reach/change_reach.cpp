#include "driver/changes/reach/change_reach.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/support/lists.h"
#include "driver/project/sources/words.h"

namespace vramfit::changes {
namespace {

using project::Definition;
using project::FileId;
using project::is_assignment;
using project::Word;
using Kind = Definition::Kind;

constexpr unsigned most_calls = 2;
constexpr std::size_t most_reached = 5000;

bool is_function(const Reached& each) { return each.definition->kind == Kind::Function; }

bool is_device_function(const Definition& each) {
  return each.is_device_code && each.kind == Kind::Function;
}

/// Whether device code has an array, shared memory or a heap.
bool takes_device_memory(std::span<const Word> code) {
  for (const auto& [i, word] : llvm::enumerate(code)) {
    const llvm::StringRef token = word.text;
    const bool declares_array =
        token == "[" && i >= 2 && project::is_name(code[i - 1].text) &&
        project::is_name(code[i - 2].text) &&
        !project::has_any(llvm::StringRef(code[i - 2].text), {"return", "else"});
    if (declares_array || project::has_any(token, {"__shared__", "__launch_bounds__", "malloc",
                                                   "new", "alloca", "free", "delete"}))
      return true;
  }
  return false;
}

bool declares(std::span<const Word> code, std::string_view name) {
  return std::ranges::adjacent_find(code, [&](Word type, Word next) {
           return next.text == name && project::is_name(type.text) && type.text != "else";
         }) != code.end();
}

/// Whether a function's body may give its caller a value other than its result.
bool writes_outside(std::span<const Word> body) {
  for (std::size_t i = 2; i + 1 < body.size(); ++i) {
    const bool is_pointer = body[i - 2].text == "*" && i >= 3 && project::is_name(body[i - 3].text);
    if ((is_assignment(body[i].text) && !is_pointer && !declares(body, body[i - 1].text)) ||
        (body[i].text == "return" && body[i + 1].text != ";") || body[i].text == "resize" ||
        body[i].text == "push_back")
      return true;
  }
  return false;
}

/// Whether the line is a whole statement that only writes text.
bool only_prints(std::span<const Word> line) {
  if (line.empty()) return true;
  const llvm::StringRef first = line[line.size() > 2 && line[0].text == "std" ? 2 : 0].text;
  return (first.contains("printf") || project::has_any(first, {"puts", "cout", "cerr"})) &&
         !first.starts_with("s") && line.back().text == ";" &&
         std::ranges::count(line, ";", &Word::text) == 1 && llvm::none_of(line, [](Word word) {
           return is_assignment(word.text) || word.text == "++";
         });
}

/// Whether `code` starts with a call such as `at::zeros(shape, x.options())`.
bool makes_gpu_tensor(std::span<const Word> code) {
  if (!project::has_any(llvm::StringRef(code[0].text), {"at", "torch"}) ||
      !project::is_tensor_factory(code[2].text))
    return false;
  const auto has = [&](const char* part) {
    return std::any_of(code.begin(), std::ranges::find(code, ";", &Word::text), [&](Word word) {
      return llvm::StringRef(word.text).contains_insensitive(part);
    });
  };
  return (has("opt") || has("device") || has("cuda")) && !has("cpu");
}

}  // namespace

ChangeReach::ChangeReach(project::SourceMap& map, const Edits& edits,
                         const std::set<FilePath>& files)
    : map_(map) {
  for (const Edit& edit : edits.all()) {
    const FilePath& path = edits.path_of(edit);
    if (!files.contains(path)) continue;
    const FileId file = map.id_of(path);
    if (!map.is_code(file) && !is_fortran(path)) continue;
    const project::Listing before = project::listing_of(edit.before.code);
    const project::Listing after = project::listing_of(edit.after.code);
    if (!(before.code.empty() && after.code.empty()) && !edit.before.code.starts_with('#') &&
        !edit.after.code.starts_with('#') && only_prints(before.code) && only_prints(after.code) &&
        llvm::none_of(after.code, [&](Word word) { return map.may_allocate(word.text); }))
      continue;
    edited_.insert(file);
    if (is_source(path)) touched_.insert(file);
    if (is_fortran(path)) continue;
    edits_release_ |=
        llvm::any_of(before.code, [](Word word) { return project::names_release(word.text); });
    for (const Word& word : before.code) old_words_.emplace(word.text);
    add_edit(edit, file, before);
  }
  spread();
}

ChangeReach::ChangeReach(project::SourceMap& map, const std::set<FilePath>& files) : map_(map) {
  for (const FilePath& path : files) {
    const FileId file = map.id_of(path);
    if (!map.is_code(file) && !is_fortran(path)) continue;
    edited_.insert(file);
    touched_.insert(file);
    if (is_fortran(path)) continue;
    for (const project::Lines lines : allocating_statements(map.listing(file)))
      lines_.push_back({file, lines.last});
    const project::Listing& listing = map.listing(file);
    for (const Definition& each : listing.definitions) {
      if (!is_device_function(each) || takes_device_memory(listing.code_in(each.lines)))
        add({{file, &each}});
    }
    if (!is_source(path))
      llvm::for_each(map.includers_of(file), [&](FileId id) { touched_.insert(id); });
  }
  spread();
}

bool ChangeReach::calls_new_taker(std::span<const Word> code, std::span<const Word> other) {
  return llvm::any_of(code, [&](Word word) {
    return project::is_name(word.text) && std::ranges::count(other, word.text, &Word::text) == 0 &&
           llvm::any_of(map_.definitions_of(word.text), [&](const project::Defined& each) {
             return is_device_function(*each.definition) &&
                    takes_device_memory(map_.listing(each.file).code_in(each.definition->lines));
           });
  });
}

bool ChangeReach::is_aside(const project::FileLine& place) {
  const project::Listing& listing = map_.listing(place.file);
  const auto function = llvm::find_if(listing.definitions, [&](const Definition& each) {
    return each.kind == Kind::Function && each.lines.contains(place.line);
  });
  if (function == listing.definitions.end()) return false;
  const auto arm = llvm::find_if(listing.arms, [&](const project::Arm& each) {
    return each.lines.contains(place.line) && each.lines.first > function->lines.first;
  });
  if (arm == listing.arms.end()) return false;
  const std::span<const Word> code = listing.code_in(arm->lines);
  const auto is_used_later = [&](std::string_view name) {
    return llvm::any_of(
        listing.code_in({arm->lines.last + 1, function->lines.last}), [&](Word word) {
          return word.text == name && llvm::none_of(listing.arms, [&](const project::Arm& each) {
                   return each.lines.contains(word.line) &&
                          each.lines.first > function->lines.first;
                 });
        });
  };
  for (const auto& [i, word] : llvm::enumerate(code)) {
    const llvm::StringRef token = word.text;
    const bool assigns = i > 0 && is_assignment(token);
    if (token == "return" || token == "__shared__" || map_.may_allocate(token, 2) ||
        project::is_tensor_factory(token) || project::is_release_name(token) ||
        (assigns && (!declares(code, code[i - 1].text) || is_used_later(code[i - 1].text))))
      return false;
  }
  return true;
}

void ChangeReach::add_edit(const Edit& edit, FileId file, const project::Listing& before) {
  const project::Listing& listing = map_.listing(file);
  const auto line = static_cast<unsigned>(edit.at.line + 1);
  const bool is_removed = edit.kind == Edit::Kind::Removed;
  if (!is_removed && !is_aside({file, line})) lines_.push_back({file, line});
  // A condition decides on all that lies in its arm.
  project::Lines lines{line, line};
  for (const project::Arm& arm : listing.arms) {
    if (arm.lines.first == line + 1 && !is_removed) lines = arm.lines;
  }
  bool is_explained = false;
  for (const Definition& each : listing.definitions) {
    if (each.lines.first > lines.last || each.lines.last < lines.first ||
        (is_removed && each.lines.first == line))
      continue;
    is_explained = true;
    const std::span<const Word> code =
        is_removed ? std::span<const Word>() : listing.code_in(lines);
    const bool only_computes = is_device_function(each) && !takes_device_memory(code) &&
                               !takes_device_memory(before.code) &&
                               !calls_new_taker(code, before.code);
    if (!only_computes) add({{file, &each}, &edit});
    if (only_computes) is_explained = false;
  }
  // The users of a macro that is gone, or has another name now.
  for (const Definition& gone : before.definitions) {
    if (gone.kind == Kind::Macro) add_users({{file, &gone}, &edit}, gone.name());
  }
  if (!is_explained && !is_source(map_.path(file)) && touched_.insert(file).second)
    llvm::for_each(map_.includers_of(file), [&](FileId id) { touched_.insert(id); });
}

void ChangeReach::add(Reached reached) {
  if (reached_.size() == most_reached || !seen_.insert(reached.definition).second) return;
  if (is_source(map_.path(reached.file))) touched_.insert(reached.file);
  reached_.push_back(reached);
}

bool ChangeReach::sees(FileId user, const Reached& used, std::string_view name) {
  const FilePath& home = map_.path(used.file);
  if (map_.is_or_includes(user, used.file)) return true;
  // A header may rely on what its includer has included before it.
  if (!is_source(home)) {
    return !is_source(map_.path(user)) && map_.path(user).parent_path() == home.parent_path() &&
           map_.definitions_of(name).size() == 1;
  }
  if (!used.definition->gives_number || map_.may_allocate(*used.definition)) return false;
  const project::FileIds definers = map_.definers_of(used.definition->name(), user);
  return !definers.empty() && definers.front() == used.file;
}

bool ChangeReach::depends_on(const project::Defined& user, const Reached& used,
                             std::string_view name) {
  const Definition& own = *user.definition;
  const Definition& other = *used.definition;
  const project::Listing& listing = map_.listing(user.file);
  const std::span<const Word> code = listing.code_in(own.lines);
  if (own.kind != Kind::Function && own.kind != Kind::Macro && llvm::is_contained(own.names, name))
    return false;
  if (is_device_function(own) && !is_device_function(other)) {
    return llvm::any_of(code, [&](Word word) {
      return word.text == name && takes_device_memory(listing.code_in({word.line, word.line}));
    });
  }
  // A constructor has the name of its class, which is a scope too.
  if (other.kind == Kind::Function && own.kind != Kind::Macro) {
    return std::ranges::adjacent_find(code, [&](Word word, Word next) {
             return word.text == name && next.text != "::";
           }) != code.end();
  }
  if (other.kind != Kind::Field && !used.is_resized) return true;
  if (name != other.owner && !used.is_resized) {
    // Many classes have a member of one name.
    return map_.definitions_of(name).size() == 1 || own.owner == other.owner ||
           own.has_use(other.owner);
  }
  // All that a member changes in its class is the size.
  return own.kind != Kind::Function || own.has_use("sizeof") ||
         std::ranges::adjacent_find(code, [&](Word first, Word next) {
           return first.text == "<" && next.text == name;
         }) != code.end();
}

void ChangeReach::add_users(const Reached& from, std::string_view name) {
  const bool is_in_source = is_source(map_.path(from.file));
  const unsigned calls = from.calls + (is_function(from) ? 1 : 0);
  if (is_in_source && calls > most_calls) return;
  for (const project::Defined& user : map_.users_of(name)) {
    if (seen_.contains(user.definition) || !sees(user.file, from, name) ||
        !depends_on(user, from, name))
      continue;
    const bool is_linked = is_in_source && !map_.is_or_includes(user.file, from.file);
    if (is_linked && from.through) continue;
    add({user, from.cause, calls, is_linked ? from.file : from.through,
         (from.is_resized ||
          (from.definition->kind == Kind::Field && name == from.definition->owner)) &&
             user.definition->kind != Kind::Function});
  }
}

bool ChangeReach::matters_to_callers(const Reached& function) {
  const Definition& definition = *function.definition;
  const std::span<const Word> code = map_.listing(function.file).code_in(definition.lines);
  const auto body = std::ranges::find(code, "{", &Word::text);
  const bool has_new_head =
      body == code.end() || llvm::any_of(lines_, [&](const project::FileLine& each) {
        return each.file == function.file && each.line >= definition.lines.first &&
               each.line <= body->line;
      });
  if (has_new_head || function.cause == nullptr || definition.is_device_code) return true;
  // It shows its own sizes, but a header's function may be compiled only where it is called.
  if (map_.may_allocate(definition, 2))
    return !is_source(map_.path(function.file)) && function.calls == 0;
  return definition.gives_number || writes_outside({body, code.end()}) ||
         llvm::any_of(definition.uses, project::names_release);
}

void ChangeReach::spread() {
  // The list grows meanwhile.
  for (std::size_t next = 0; next < reached_.size();) {
    const Reached from = reached_[next++];
    const Definition& definition = *from.definition;
    // The users of a new variable, member or type have edits of their own.
    const bool is_new = from.cause != nullptr && from.cause->kind == Edit::Kind::Added &&
                        from.calls == 0 && edited_.contains(from.file) &&
                        definition.lines.first == from.cause->at.line + 1 &&
                        definition.kind != Kind::Function && definition.kind != Kind::Macro;
    if (is_function(from) && !matters_to_callers(from)) continue;
    for (const std::string_view name : definition.names) {
      if (from.is_resized && definition.kind == Kind::Field) break;
      if (!is_new || old_words_.contains(std::string(name))) add_users(from, name);
    }
    if (definition.kind == Kind::Field) add_users(from, definition.owner);
  }
}

const Reached* ChangeReach::at(const project::FileLine& place) const {
  const Reached* found = nullptr;
  for (const Reached& each : reached_) {
    if (each.file == place.file && each.definition->lines.contains(place.line) &&
        (found == nullptr || is_function(each)))
      found = &each;
  }
  return found;
}

const Reached* ChangeReach::named(std::string_view name) const {
  const auto found = llvm::find_if(reached_, [&](const Reached& each) {
    return llvm::is_contained(each.definition->names, name) ||
           (each.definition->kind == Kind::Field && each.definition->owner == name);
  });
  return found != reached_.end() ? &*found : nullptr;
}

bool ChangeReach::uses_gpu(const Reached& function) {
  const auto is_gpu_call = [&](std::string_view name) {
    return project::is_gpu_api_name(name) || project::names_release(name) ||
           llvm::StringRef(name).starts_with_insensitive("alloc") ||
           llvm::any_of(map_.definitions_of(name), [](const project::Defined& each) {
             return each.definition->is_device_code ||
                    llvm::any_of(each.definition->uses, project::is_gpu_api_name);
           });
  };
  return llvm::any_of(function.definition->uses, is_gpu_call);
}

std::vector<FileId> ChangeReach::roots() {
  std::vector<std::pair<unsigned, FileId>> ranked;
  for (const Reached& each : reached_) {
    const Definition& definition = *each.definition;
    const bool is_in_source = is_source(map_.path(each.file));
    const bool is_edited = is_in_source && edited_.contains(each.file);
    const bool matters =
        definition.is_device_code ||
        (is_function(each) && ((is_edited && uses_gpu(each)) || map_.may_allocate(definition) ||
                               llvm::any_of(definition.uses, project::is_release_name)));
    if (!matters || !map_.may_use_gpu(each.file)) continue;
    const unsigned rank = 1 + 2 * each.calls + (map_.may_allocate(definition, 0) ? 0 : 1);
    if (is_in_source) {
      ranked.emplace_back(is_edited ? 0 : rank, each.file);
      continue;
    }
    // A source that uses it would instantiate it. Any other is next best, and then the header.
    const project::FileIds includers = map_.includers_of(each.file);
    const auto user = llvm::find_if(includers, [&](FileId id) {
      return llvm::any_of(reached_, [&](const Reached& other) {
        return other.file == id && (other.definition->has_use(definition.name()) ||
                                    other.definition->has_use(definition.owner));
      });
    });
    if (edited_.contains(each.file) || user == includers.end()) {
      ranked.emplace_back(rank, user != includers.end() ? *user
                                : includers.empty()     ? each.file
                                                        : includers.front());
    }
  }
  sort_stably(ranked, std::less(), [](const auto& each) { return each.first; });
  std::vector<FileId> files;
  for (const auto& [rank, file] : ranked) {
    if (!llvm::is_contained(files, file)) files.push_back(file);
  }
  return files;
}

std::vector<project::Lines> allocating_statements(const project::Listing& listing) {
  std::vector<project::Lines> statements;
  for (const Definition& each : listing.definitions) {
    if (each.kind != Kind::Function || each.is_device_code) continue;
    const std::span<const Word> code = listing.code_in(each.lines);
    for (std::size_t i = 0, start = 0; i + 1 < code.size(); ++i) {
      if (project::has_any(llvm::StringRef(code[i].text), {";", "{", "}"})) start = i + 1;
      // The function may itself have such a name.
      if (start > 1 && code[i + 1].text == "(" &&
          (project::is_allocator_name(code[i].text) || makes_gpu_tensor(code.subspan(i - 2))))
        statements.push_back({code[start].line, code[i].line});
    }
  }
  return statements;
}

}  // namespace vramfit::changes
