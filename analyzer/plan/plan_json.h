#pragma once

#include "analyzer/plan/enum_names.h"
#include "analyzer/support/json_file.h"

// Readers throw `InputError`, or one of the JSON library's exceptions.
namespace vramfit::plan {

Memory read_memory(const Json& name);
/// Refuses what the JSON library would convert: fractions and negative numbers.
std::uint64_t read_number(const Json& number);
/// Refuses what the JSON library would go through: objects and single values.
const Json& read_list(const Json& object, const char* key);

Json to_json(const ByteBounds& bounds);
ByteBounds read_bounds(const Json& bounds);
Json located(Json object, const Location& where);
Location read_location(const Json& object);
Json frames_json(const std::vector<Frame>& frames);
std::vector<Frame> read_frames(const Json& list);
/// Without its site and its memory.
Json to_json(const Requests& requests);

/// Adds `blocks` and `steps` to `object`.
void write_steps(const std::vector<Block>& blocks, const std::vector<Step>& steps, Json& object);
/// Checks that each allocation, and each of `sites`, that a step names exists.
void read_steps(const Json& object, std::size_t sites, std::vector<Block>& blocks,
                std::vector<Step>& steps);

Json to_json(const Plan& plan);
Plan read_plan(const Json& object);

}  // namespace vramfit::plan
