#include "analyzer/device/target.h"

#include <gmock/gmock.h>

#include "analyzer/support/input_error.h"

namespace vramfit {
namespace {

TEST(Bytes, AreReadInAnyCase) {
  EXPECT_EQ(parse_bytes("128GiB"), Bytes(128 * gib));
  EXPECT_EQ(parse_bytes("1.5 gib"), Bytes(1536 * mib));
  EXPECT_EQ(parse_bytes("2G"), Bytes(2 * gib));
  EXPECT_EQ(parse_bytes("2gb"), Bytes(2'000'000'000));
  EXPECT_EQ(parse_bytes("4096"), Bytes(4096));
  for (const char* bad : {"", "GiB", "-1", "nan", "inf", "1e30", "3 apples", "1GiBs"}) {
    EXPECT_FALSE(parse_bytes(bad)) << bad;
  }
}

TEST(Bytes, AreWrittenInBinaryUnits) {
  EXPECT_EQ(to_string(Bytes(1023)), "1023 B");
  EXPECT_EQ(to_string(Bytes(1536)), "1.5 KiB");
  EXPECT_EQ(to_string(Bytes(gib - 1)), "1.0 GiB");
  EXPECT_EQ(to_string(Bytes(Integer{1} << 100)), "16.0 EiB");
  EXPECT_EQ(to_string(ByteBounds{Bytes(mib), std::nullopt}), "at least 1.0 MiB");
}

TEST(Devices, TheCapabilityGivesWhatAnH100Reports) {
  const auto properties = load_device("H100").properties;
  EXPECT_EQ(properties.at("totalGlobalMem"), 85'017'493'504);
  EXPECT_EQ(properties.at("maxGridSize[0]"), 2'147'483'647);
  EXPECT_EQ(properties.at("sharedMemPerBlockOptin"), 232'448);
  EXPECT_EQ(properties.at("maxThreadsPerMultiProcessor"), 2048);
  EXPECT_EQ(properties.at("maxBlocksPerMultiProcessor"), 32);
}

TEST(Devices, EachHasACapabilityAndSaysWhatIsUncertain) {
  const std::vector<DeviceProfile> devices = known_devices();
  EXPECT_EQ(devices.size(), 20U);
  for (const DeviceProfile& device : devices) {
    EXPECT_EQ(device.properties.at("warpSize"), 32) << device.name;
    for (const Figure& figure : {device.memory, device.context}) {
      EXPECT_EQ(figure.low == figure.high, figure.origin == Origin::Measured) << device.name;
    }
  }
}

TEST(Devices, AProfileNeedsOnlyANameAndItsMemory) {
  const DeviceProfile device = parse_device(
      "\xEF\xBB\xBF{\"schema\": 1,\r\n\"name\": \"mine\", \"memory\": {\"bytes\": \"8gib\"}}", "");
  EXPECT_EQ(device.memory.low, Bytes(8 * gib));
  EXPECT_EQ(device.memory.origin, Origin::Configured);
  EXPECT_EQ(device.context.origin, Origin::Estimated);
  EXPECT_FALSE(device.properties.contains("warpSize"));
}

TEST(Devices, ABadProfileNamesItsFault) {
  const auto fails = [](const std::string& text, const char* why) {
    EXPECT_THAT([&] { parse_device(text, "card.json"); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(why)));
  };
  const std::string start = R"({"schema": 1, "name": "x", "memory": )";
  fails("{", "invalid JSON");
  fails("[]", "`schema` is missing");
  fails(R"({"schema": 2})", "`schema` 1 only");
  fails(std::string(100'000, '['), "nested too deeply");
  fails(start + R"({"bytes": -1}})", "`memory.bytes` must be");
  fails(start + R"({"bytes": 0}})", "above zero");
  fails(start + R"({"bytes": 5, "low": 6}})", "between `low` and `high`");
  fails(start + R"({"bytes": 5, "origin": "guessed"}})", "`memory.origin` must be");
  fails(start + R"({"bytes": 5}, "properties": {"major": "9"}})", "`major` must hold");
}

}  // namespace
}  // namespace vramfit
