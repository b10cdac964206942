#include "driver/project/sources/source_map.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/frontend/command/toolchains.h"
#include "analyzer/support/installation.h"
#include "analyzer/support/lists.h"
#include "driver/project/sources/words.h"

namespace vramfit::project {
namespace {

/// A name with more definitions than this is too common to follow.
constexpr std::size_t most_namesakes = 24;

bool is_c_family(const FilePath& file) {
  return (is_source(file) && !is_fortran(file)) || is_header(file);
}

}  // namespace

bool is_systems_header(const FilePath& name) {
  const llvm::StringRef first = name.begin()->native();
  static const FilePath toolkit = find_cuda_headers(std::nullopt).value_or("/usr/include");
  const std::optional<FilePath>& bundle = bundled_headers();
  return has_any(first,
                 {"thrust", "cub", "cuda", "torch", "ATen", "c10", "THC", "pybind11", "CL", "hip",
                  "stddef.h", "stdarg.h", "stdbool.h", "float.h", "omp.h", "mpi.h"}) ||
         first.ends_with("intrin.h") || (!name.has_extension() && !name.has_parent_path()) ||
         is_file(toolkit / name) || is_file("/usr/include" / name) ||
         is_file("/usr/include/x86_64-linux-gnu" / name) ||
         (bundle && is_file(*bundle / "usr/include" / name));
}

SourceMap::SourceMap(std::span<const FilePath> files) {
  for (const FilePath& file : files) id_of(file);
}

FileId SourceMap::id_of(const FilePath& file) {
  const auto [entry, is_new] = ids_.try_emplace(file.native(), files_.size());
  if (is_new) {
    files_.push_back({file});
    by_name_.emplace(file.filename(), entry->second);
  }
  return entry->second;
}

FileId SourceMap::id_of_spelling(const std::string& path) {
  const auto known = spellings_.find(path);
  return known != spellings_.end() ? known->second : spellings_[path] = id_of(real_path(path));
}

FileIds SourceMap::named(const std::string& file_name) const {
  const auto ids = llvm::make_second_range(llvm::make_range(by_name_.equal_range(file_name)));
  return {ids.begin(), ids.end()};
}

const std::string& SourceMap::text(FileId id) {
  File& file = files_[id];
  if (!file.text) file.text = read_text(file.path).value_or("");
  return *file.text;
}

const Listing& SourceMap::listing(FileId id) {
  File& file = files_[id];
  if (!file.listing) file.listing = listing_of(text(id));
  return *file.listing;
}

void SourceMap::sort_by_nearness(FileIds& ids, FileId to) const {
  sort_stably(ids, std::greater(), [&](FileId id) {
    return std::pair(shared_depth(path(id).parent_path(), path(to).parent_path()),
                     -std::distance(path(id).begin(), path(id).end()));
  });
}

SourceMap::Link SourceMap::follow(const Include& include, FileId includer) {
  Link link{include, {}};
  const FilePath name = FilePath(include.name).lexically_normal();
  const FilePath beside = (path(includer).parent_path() / name).lexically_normal();
  if (name.empty()) return link;
  if (!include.is_angled && is_file(beside)) return {include, {id_of(real_path(beside))}, true};
  link.is_systems = is_systems_header(name);
  for (const FileId id : named(name.filename())) {
    llvm::StringRef folder = path(id).native();
    if (!folder.consume_back("/" + name.native())) continue;
    // Elsewhere, a namesake of the system's header is a stand-in for another system.
    folder.consume_back("/include");
    if (!link.is_systems || (!include.is_angled && lies_in(path(includer), folder.str())))
      link.files.push_back(id);
  }
  link.is_systems &= link.files.empty();
  sort_by_nearness(link.files, includer);
  return link;
}

const std::vector<SourceMap::Link>& SourceMap::links(FileId id) {
  File& file = files_[id];
  if (!file.links)
    file.links = mapped(includes_in(text(id)), [&](const Include& one) { return follow(one, id); });
  return *file.links;
}

const FileIds& SourceMap::with_headers(FileId id) {
  FileIds& all = files_[id].with_headers;
  if (!all.empty()) return all;
  all.push_back(id);
  std::set<FileId> seen{id};
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const Link& link : links(all[i])) {
      if (!link.files.empty() && seen.insert(target_of(link.files[0])).second)
        all.push_back(target_of(link.files[0]));
    }
  }
  return all;
}

void SourceMap::index_includes() {
  if (!includers_.empty()) return;
  FileIds open;
  for (FileId id = 0; id < files_.size(); ++id) {
    if (is_c_family(path(id)) && includers_.try_emplace(id).second) open.push_back(id);
  }
  for (std::size_t i = 0; i < open.size(); ++i) {
    for (const Link& link : links(open[i])) {
      for (const FileId header : link.files) {
        const auto [entry, is_new] = includers_.try_emplace(target_of(header));
        entry->second.push_back(open[i]);
        if (is_new) open.push_back(entry->first);
      }
    }
  }
}

FileId SourceMap::target_of(FileId id) {
  std::optional<FileId>& target = files_[id].target;
  if (!target) target = is_symlink(path(id)) ? id_of(real_path(path(id))) : id;
  return *target;
}

bool SourceMap::is_code(FileId id) {
  if (is_c_family(path(id))) return true;
  index_includes();
  return includers_.contains(id);
}

FileIds SourceMap::includers_of(FileId id) {
  index_includes();
  FileIds found{id};
  std::set<FileId> seen{id};
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto entry = includers_.find(found[i]);
    if (entry == includers_.end()) continue;
    llvm::copy_if(entry->second, std::back_inserter(found),
                  [&](FileId each) { return seen.insert(each).second; });
  }
  std::erase_if(found, [&](FileId each) { return each == id || !is_source(path(each)); });
  sort_by_nearness(found, id);
  return found;
}

bool SourceMap::may_use_gpu(FileId id) {
  return llvm::any_of(with_headers(id), [&](FileId each) {
    std::optional<bool>& known = files_[each].names_gpu_api;
    const auto is_gpu_header = [](const Link& link) {
      return is_gpu_api_name(llvm::StringRef(link.include.name).split('/').first) ||
             link.include.name.starts_with("torch/") || link.include.name.starts_with("ATen/");
    };
    if (!known) {
      const std::string suffix = path(each).extension();
      known =
          suffix.starts_with(".cu") || suffix == ".hip" ||
          llvm::any_of(links(each), is_gpu_header) ||
          llvm::any_of(listing(each).code, [](Word word) { return is_gpu_api_name(word.text); });
    }
    return *known;
  });
}

bool SourceMap::has_main(FileId id) {
  return is_source(path(id)) && text(id).find("main") != std::string::npos &&
         llvm::any_of(listing(id).definitions, [](const Definition& each) {
           return each.kind == Definition::Kind::Function && each.name() == "main" &&
                  each.owner.empty();
         });
}

FileIds SourceMap::mains() {
  FileIds found;
  for (const Defined& each : definitions_of("main")) {
    if (has_main(each.file) && !llvm::is_contained(found, each.file)) found.push_back(each.file);
  }
  return found;
}

void SourceMap::index_names() {
  if (std::exchange(is_indexed_, true)) return;
  for (FileId id = 0; id < files_.size(); ++id) {
    if (!is_code(id) || target_of(id) != id) continue;
    for (const Definition& each : listing(id).definitions) {
      for (const Arm& arm : listing(id).arms) {
        if (arm.lines.first > each.lines.last || arm.lines.last < each.lines.first) continue;
        for (const std::string_view name : arm.condition) {
          if (is_name(name) && name != "defined") users_[name].push_back({id, &each});
        }
      }
      for (const std::string_view name : each.names) definitions_[name].push_back({id, &each});
      for (const std::string_view name : each.uses) users_[name].push_back({id, &each});
    }
  }
}

std::span<const Defined> SourceMap::definitions_of(std::string_view name) {
  index_names();
  const auto found = definitions_.find(name);
  return found != definitions_.end() ? found->second : std::span<const Defined>();
}

std::span<const Defined> SourceMap::users_of(std::string_view name) {
  index_names();
  const auto found = users_.find(name);
  return found != users_.end() ? found->second : std::span<const Defined>();
}

bool SourceMap::declares(FileId id, std::string_view name) {
  std::optional<std::set<std::string_view>>& declared = files_[id].declared;
  if (declared) return declared->contains(name);
  declared.emplace();
  const std::vector<Word>& code = listing(id).code;
  for (std::size_t i = 1; i + 1 < code.size(); ++i) {
    // A type comes before the name in a declaration, and never in a call.
    const llvm::StringRef before = code[i - 1].text;
    if (code[i + 1].text == "(" && !has_any(before, {"return", "else", "new"}) &&
        (is_name(before) || has_any(before, {"*", "&", ">", ")"})))
      declared->insert(code[i].text);
  }
  return declared->contains(name);
}

FileIds SourceMap::definers_of(std::string_view name, FileId user) {
  const FileIds& seen = with_headers(user);
  FileIds found;
  for (const auto& [file, definition] : definitions_of(name)) {
    if (definition->kind != Definition::Kind::Function || definition->is_static ||
        !is_source(path(file)) || llvm::is_contained(found, file))
      continue;
    if (llvm::is_contained(seen, file) && definition->owner.empty()) return {};
    if (llvm::is_contained(seen, file) || has_main(file)) continue;
    // A method belongs to a class that both have seen. Any other scope is a namespace.
    // A constructor has the name of its class.
    std::vector<Defined> types;
    llvm::copy_if(definitions_of(definition->owner.empty() ? name : definition->owner),
                  std::back_inserter(types), [](const Defined& each) {
                    return each.definition->kind == Definition::Kind::Type;
                  });
    const auto is_shared = [&](const Defined& type) {
      return llvm::is_contained(seen, type.file) && is_or_includes(file, type.file);
    };
    if (types.empty() ? llvm::any_of(seen, [&](FileId id) { return declares(id, name); })
                      : llvm::any_of(types, is_shared))
      found.push_back(file);
  }
  sort_by_nearness(found, user);
  return found;
}

FileIds SourceMap::linked_with(FileId id, std::size_t most) {
  FileIds members{id};
  std::set<std::string_view> seen;
  for (std::size_t i = 0; i < members.size(); ++i) {
    std::vector<const Definition*> open;
    for (const Definition& each : listing(members[i]).definitions) open.push_back(&each);
    const FileIds& headers = with_headers(members[i]);
    while (!open.empty()) {
      const Definition& user = *open.back();
      open.pop_back();
      for (const std::string_view name : user.uses) {
        if (!seen.insert(name).second) continue;
        // What an inline function or a macro calls is needed too.
        for (const auto& [file, definition] : definitions_of(name)) {
          if (file != members[i] && llvm::is_contained(headers, file)) open.push_back(definition);
        }
        const FileIds definers = definers_of(name, members[i]);
        if (definers.empty() || std::ranges::find_first_of(definers, members) != definers.end())
          continue;
        if (members.size() == most) return members;
        members.push_back(definers.front());
      }
    }
  }
  return members;
}

bool SourceMap::may_allocate(const Definition& definition, unsigned calls) {
  // PyTorch's factories have common names.
  const bool makes_tensors =
      (definition.has_use("at") || definition.has_use("torch")) && definition.has_use("Tensor");
  return makes_tensors || llvm::any_of(definition.uses, is_allocator_name) ||
         (calls > 0 && llvm::any_of(definition.uses, [&](std::string_view name) {
            return name != definition.name() && may_allocate(name, calls - 1);
          }));
}

bool SourceMap::may_allocate(std::string_view name, unsigned calls) {
  if (is_allocator_name(name)) return true;
  const std::span<const Defined> all = definitions_of(name);
  if (all.empty()) return names_gpu_allocation(name);
  if (all.size() > most_namesakes) return false;
  const auto [known, is_new] = allocates_.try_emplace({std::string(name), calls}, false);
  if (is_new) {
    known->second = llvm::any_of(all, [&](const Defined& each) {
      return !each.definition->is_device_code && may_allocate(*each.definition, calls);
    });
  }
  return known->second;
}

}  // namespace vramfit::project
