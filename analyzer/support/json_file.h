#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>

namespace vramfit {

using Json = nlohmann::ordered_json;

/// Hands a file of schema 1 to `read`. Whatever goes wrong is an `InputError` which says that the
/// file is not `what`.
void read_json_file(const std::filesystem::path& file, std::string_view what,
                    const std::function<void(const Json&)>& read);
/// `members`, under schema 1.
std::string json_document(const Json& members);

}  // namespace vramfit
