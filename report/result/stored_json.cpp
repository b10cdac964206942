#include "report/result/stored_json.h"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>

#include "analyzer/support/input_error.h"

namespace vramfit::changes {

using nlohmann::json;

void read_stored(const std::filesystem::path& file, std::string_view kind, const char* version_key,
                 const std::function<void(const json&)>& read) {
  const std::string name = file.string();
  std::error_code ignored;
  std::ifstream stream(file);
  if (!stream || std::filesystem::is_directory(file, ignored)) {
    throw InputError(fmt::format("cannot read '{}': {}", name,
                                 std::generic_category().message(stream ? EISDIR : errno)));
  }
  std::string why;
  try {
    const json document = json::parse(stream);
    const json& version = member(document, version_key);
    if (version.is_number_unsigned() && version > 1) {
      throw InputError(
          fmt::format("'{}' is from a newer vramfit: its `{}` is {}, and this one reads 1", name,
                      version_key, version.dump()));
    }
    if (version != 1) throw std::invalid_argument(fmt::format("it lacks `\"{}\": 1`", version_key));
    read(document);
    return;
  } catch (const json::exception& error) {
    // The library's own code for the error comes first, in brackets.
    why = error.what();
    why.erase(0, why.find("] ") + 2);
  } catch (const std::invalid_argument& error) {
    why = error.what();
  }
  throw InputError(fmt::format("'{}' is not {}: {:.300}", name, kind, why));
}

const json& member(const json& object, const char* key) {
  static const json none;
  const auto found = object.find(key);
  return found == object.end() ? none : *found;
}

const json& elements(const json& object, const char* key, bool required) {
  const json& list = member(object, key);
  if (list.is_array() || (list.is_null() && !required)) return list;
  throw std::invalid_argument(fmt::format("it needs a list as `{}`", key));
}

std::string text_of(const json& object, const char* key) {
  const json& text = member(object, key);
  if (text.is_null()) return "";
  if (!text.is_string()) throw std::invalid_argument(fmt::format("`{}` is not text", key));
  return text.get<std::string>();
}

Severity severity_of(const json& object) {
  const std::string name = text_of(object, "severity");
  for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
    if (name == to_string(severity)) return severity;
  }
  throw std::invalid_argument(fmt::format("'{}' is no severity", name));
}

}  // namespace vramfit::changes
