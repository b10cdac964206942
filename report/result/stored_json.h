#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <string_view>

#include "rules/rule.h"

namespace vramfit::changes {

/// Reads a JSON object whose member `version_key` is 1, and hands it to `read`. What that throws of
/// JSON's or as `std::invalid_argument` becomes an `InputError` that says the file is not `kind`.
void read_stored(const std::filesystem::path& file, std::string_view kind, const char* version_key,
                 const std::function<void(const nlohmann::json&)>& read);

/// Null where there is no such member.
const nlohmann::json& member(const nlohmann::json& object, const char* key);
/// An array or, where it is not `required`, null.
const nlohmann::json& elements(const nlohmann::json& object, const char* key,
                               bool required = false);
/// Empty where the member is absent or null.
std::string text_of(const nlohmann::json& object, const char* key);
Severity severity_of(const nlohmann::json& object);

}  // namespace vramfit::changes
