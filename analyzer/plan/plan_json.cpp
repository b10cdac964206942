#include "analyzer/plan/plan_json.h"

#include <algorithm>

#include "analyzer/support/input_error.h"

namespace vramfit::plan {
namespace {

/// A number that is left out where it is zero.
template <class Record>
struct Field {
  const char* name;
  std::uint64_t Record::* member;
};

constexpr Field<Block> block_fields[] = {{"site", &Block::site},   {"gpu", &Block::gpu},
                                         {"bytes", &Block::bytes}, {"rows", &Block::rows},
                                         {"width", &Block::width}, {"pool", &Block::pool},
                                         {"limit", &Block::limit}};
constexpr Field<HeapUse> heap_fields[] = {
    {"bytes", &HeapUse::bytes}, {"taken", &HeapUse::taken}, {"kept", &HeapUse::kept}};
constexpr Field<Step> step_fields[] = {
    {"block", &Step::block}, {"site", &Step::site},   {"gpu", &Step::gpu},
    {"bytes", &Step::bytes}, {"limit", &Step::limit}, {"pool", &Step::pool},
    {"times", &Step::times}, {"grid", &Step::grid},   {"threads", &Step::threads}};
constexpr Field<Plan> plan_fields[] = {{"resident_threads", &Plan::resident_threads},
                                       {"shared_limit", &Plan::shared_limit}};

Json with_fields(Json object, const auto& record, const auto& fields) {
  for (const auto& [name, member] : fields) {
    if (record.*member != 0) object[name] = record.*member;
  }
  return object;
}

template <class Record>
Record read_fields(const Json& object, Record record, const auto& fields) {
  for (const auto& [name, member] : fields) {
    if (object.contains(name)) record.*member = read_number(object[name]);
  }
  return record;
}

std::size_t read_name(const Json& name, const auto& names) {
  const auto* found = std::ranges::find(names, name.get<std::string>());
  if (found != names.end()) return found - names.begin();
  throw InputError(name.dump() + " is not known to this version");
}

void check_index(std::uint64_t index, std::size_t size, const std::string& what) {
  if (index >= size) throw InputError("there is no " + what + " " + std::to_string(index));
}

Json steps_json(const std::vector<Step>& steps) {
  Json list = Json::array();
  for (const Step& step : steps) {
    Json object{{"op", op_names.at(static_cast<unsigned>(step.op))}};
    if (step.op == Verb::Allocate || step.op == Verb::Release) object["block"] = step.block;
    object = with_fields(std::move(object), step, step_fields);
    for (const HeapUse& use : step.heap)
      object["heap"].push_back(with_fields({}, use, heap_fields));
    if (step.op == Verb::Repeat) object["steps"] = steps_json(step.steps);
    list.push_back(std::move(object));
  }
  return list;
}

std::vector<Step> steps_in(const Json& object, std::size_t sites, std::size_t blocks) {
  std::vector<Step> steps;
  for (const Json& each : read_list(object, "steps")) {
    const auto op = static_cast<Verb>(read_name(each.at("op"), op_names));
    Step& step = steps.emplace_back(read_fields(each, Step{.op = op}, step_fields));
    if (op == Verb::Allocate || op == Verb::Release) check_index(step.block, blocks, "block");
    if (op == Verb::Repeat) step.steps = steps_in(each, sites, blocks);
    if (op >= Verb::HeapLaunch && op != Verb::HeapDrain) check_index(step.site, sites, "site");
    if (op != Verb::HeapLaunch) continue;
    for (const Json& use : read_list(each, "heap"))
      step.heap.push_back(read_fields(use, HeapUse{}, heap_fields));
  }
  return steps;
}

Json site_json(const Site& site) {
  Json object = located({{"name", site.name}, {"call", site.call}}, site.where);
  object["path"] = frames_json(site.path);
  return object;
}

Site read_site(const Json& object) {
  Site site;
  site.where = read_location(object);
  site.name = object.at("name");
  site.call = object.at("call");
  site.path = read_frames(read_list(object, "path"));
  return site;
}

}  // namespace

Memory read_memory(const Json& name) { return static_cast<Memory>(read_name(name, memory_names)); }

std::uint64_t read_number(const Json& number) {
  if (number.is_number_unsigned()) return number;
  throw InputError("a size or a count is not a whole number from zero up");
}

const Json& read_list(const Json& object, const char* key) {
  if (object.contains(key) && object[key].is_array()) return object[key];
  throw InputError(std::string("`") + key + "` is missing, or not a list");
}

Json to_json(const ByteBounds& bounds) {
  return {{"min", bounds.min.count()}, {"max", bounds.max ? Json(bounds.max->count()) : Json()}};
}

ByteBounds read_bounds(const Json& bounds) {
  const Json& most = bounds.at("max");
  return {Bytes(read_number(bounds.at("min"))),
          most.is_null() ? std::nullopt : std::optional(Bytes(read_number(most)))};
}

Json located(Json object, const Location& where) {
  object["file"] = where.file;
  object["line"] = where.line;
  object["column"] = where.column;
  return object;
}

Json frames_json(const std::vector<Frame>& frames) {
  Json list = Json::array();
  for (const Frame& frame : frames)
    list.push_back(located({{"function", frame.function}}, frame.where));
  return list;
}

std::vector<Frame> read_frames(const Json& list) {
  std::vector<Frame> frames;
  for (const Json& frame : list) frames.push_back({read_location(frame), frame.at("function")});
  return frames;
}

Json to_json(const Requests& requests) {
  return {{"count", to_json(requests.count)},
          {"each", to_json(requests.each)},
          {"sum", to_json(requests.sum)}};
}

Location read_location(const Json& object) {
  return {object.at("file"), static_cast<unsigned>(read_number(object.at("line"))),
          static_cast<unsigned>(read_number(object.value("column", Json(0U))))};
}

void write_steps(const std::vector<Block>& blocks, const std::vector<Step>& steps, Json& object) {
  object["blocks"] = Json::array();
  for (const Block& block : blocks)
    object["blocks"].push_back(
        with_fields({{"memory", to_string(block.memory)}}, block, block_fields));
  object["steps"] = steps_json(steps);
}

void read_steps(const Json& object, std::size_t sites, std::vector<Block>& blocks,
                std::vector<Step>& steps) {
  for (const Json& each : read_list(object, "blocks")) {
    blocks.push_back(read_fields(each, Block{read_memory(each.at("memory"))}, block_fields));
    check_index(blocks.back().site, sites, "site");
  }
  steps = steps_in(object, sites, blocks.size());
}

Json to_json(const Plan& plan) {
  Json object = with_fields({{"product", plan.product}}, plan, plan_fields);
  if (plan.budget) object["budget"] = plan.budget->count();
  object["total"] = to_json(plan.total);
  object["caveat"] = plan.caveat;
  object["sites"] = Json::array();
  for (const Site& site : plan.sites) object["sites"].push_back(site_json(site));
  object["requests"] = Json::array();
  for (const Requests& each : plan.requests.value_or(std::vector<Requests>())) {
    object["requests"].push_back({{"site", each.site}, {"memory", to_string(each.memory)}});
    object["requests"].back().update(to_json(each));
  }
  write_steps(plan.blocks, plan.steps, object);
  return object;
}

Plan read_plan(const Json& object) {
  Plan plan = read_fields(object, Plan{}, plan_fields);
  plan.product = object.at("product");
  if (object.contains("budget")) plan.budget = Bytes(read_number(object["budget"]));
  plan.total = read_bounds(object.at("total"));
  plan.caveat = object.at("caveat");
  for (const Json& site : read_list(object, "sites")) plan.sites.push_back(read_site(site));
  plan.requests.emplace();
  for (const Json& each : read_list(object, "requests")) {
    plan.requests->push_back({read_number(each.at("site")), read_memory(each.at("memory")),
                              read_bounds(each.at("count")), read_bounds(each.at("each")),
                              read_bounds(each.at("sum"))});
    check_index(plan.requests->back().site, plan.sites.size(), "site");
  }
  read_steps(object, plan.sites.size(), plan.blocks, plan.steps);
  return plan;
}

}  // namespace vramfit::plan
