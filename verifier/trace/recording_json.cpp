#include "verifier/trace/recording_json.h"

#include "analyzer/support/input_error.h"

namespace vramfit::verifier {
namespace {

using namespace plan;

Caller read_caller(const Json& object) {
  const auto bytes = [&](const char* key) { return Bytes(read_number(object.at(key))); };
  Caller caller{.frames = read_frames(read_list(object, "frames")),
                .library = object.at("library"),
                .memory = read_memory(object.at("memory")),
                .count = bytes("count").count(),
                .refused = bytes("refused").count(),
                .smallest = bytes("smallest"),
                .largest = bytes("largest"),
                .sum = bytes("sum")};
  if (caller.memory >= Memory::Library)
    throw InputError("a caller has memory that no program requests");
  return caller;
}

}  // namespace

Json tally_json(const Caller& caller) {
  return {{"count", caller.count},
          {"refused", caller.refused},
          {"smallest", caller.smallest.count()},
          {"largest", caller.largest.count()},
          {"sum", caller.sum.count()}};
}

Json recording_json(const Recording& recording) {
  Json object{{"gpu", recording.product},
              {"command", recording.command},
              {"status", recording.ending.status},
              {"signal", recording.ending.signal},
              {"timed_out", recording.ending.timed_out},
              {"processes", recording.processes}};
  for (std::size_t i = 0; i < peak_names.size(); ++i)
    object["peak"][peak_names.at(i)] = recording.peaks.at(i).count();
  object["total"] = recording.total.count();
  object["unrequested"] = recording.unrequested.count();
  object["others"] = recording.others.count();
  object["callers"] = Json::array();
  for (const Caller& caller : recording.callers) {
    Json each{{"memory", to_string(caller.memory)}, {"library", caller.library}};
    each.update(tally_json(caller));
    each["frames"] = frames_json(caller.frames);
    object["callers"].push_back(std::move(each));
  }
  write_steps(recording.blocks, recording.steps, object);
  return object;
}

Recording read_recording(const std::filesystem::path& file) {
  Recording recording;
  read_json_file(file, "a trace from `vramfit-verify trace --format json`", [&](const Json& root) {
    const Json& object = root.at("recording");
    recording.product = object.at("gpu");
    recording.command = object.at("command");
    if (recording.command.empty()) throw InputError("its `command` is empty");
    if (!object.at("status").is_number_integer() || !object.at("signal").is_number_integer())
      throw InputError("its `status` or its `signal` is not a whole number");
    recording.ending = {object.at("status"), object.at("signal"), object.at("timed_out")};
    recording.processes = read_number(object.at("processes"));
    for (std::size_t i = 0; i < peak_names.size(); ++i)
      recording.peaks.at(i) = Bytes(read_number(object.at("peak").at(peak_names.at(i))));
    recording.total = Bytes(read_number(object.at("total")));
    recording.unrequested = Bytes(read_number(object.at("unrequested")));
    recording.others = Bytes(read_number(object.at("others")));
    for (const Json& caller : read_list(object, "callers"))
      recording.callers.push_back(read_caller(caller));
    read_steps(object, recording.callers.size(), recording.blocks, recording.steps);
  });
  return recording;
}

}  // namespace vramfit::verifier
