#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/config/reading.h"

namespace gslb::test::config_tests {
namespace {

std::string with_keys(std::string_view keys) {
  return std::string(keys) + "\nzones: {a.test: {nameservers: [ns.b.test]}}\n";
}

std::string with_node(std::string_view node) {
  return with_keys(fmt::format("fleet: {{node: '{}', etcd: 'http://a'}}", node));
}

class Variables : public ::testing::Test {
 protected:
  Variables() {
    setenv("GSLB_TEST_POD", "gslbd-1\r\n", 1);
    setenv("GSLB_TEST_IP", "2001:db8::1", 1);
    setenv("GSLB_TEST_EMPTY", "", 1);
  }
};

TEST_F(Variables, GiveTheNodeItsNameAndAddress) {
  EXPECT_EQ(settings_of(with_node("east-${GSLB_TEST_POD}.${GSLB_TEST_POD}")).fleet->node,
            "east-gslbd-1.gslbd-1");
  const config::Settings settings = settings_of(
      with_keys("nsid: ${GSLB_TEST_POD}\nlisten: ['${GSLB_TEST_IP}', '[${GSLB_TEST_IP}]:54']"));
  EXPECT_EQ(settings.nsid, "gslbd-1");
  ASSERT_EQ(settings.net.listen.size(), 2U);
  EXPECT_EQ(settings.net.listen[0].to_string(), "[2001:db8::1]:53");
  EXPECT_EQ(settings.net.listen[1].to_string(), "[2001:db8::1]:54");
}

TEST_F(Variables, ThatWillNotDoAreNamed) {
  const MessageCase cases[] = {
      {with_node("${GSLB_TEST_NONE}"), "the environment variable GSLB_TEST_NONE is not set"},
      {with_node("a${GSLB_TEST_EMPTY}"), "the environment variable GSLB_TEST_EMPTY is empty"},
      {with_node("${GSLB_TEST_POD"), "a variable is written as ${NAME}"},
      {with_node("${GSLB_TEST_IP}"), "with the environment it is \"2001:db8::1\""},
      {with_keys("listen: ${GSLB_TEST_NONE}"), "GSLB_TEST_NONE is not set"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(messages_of(text), ::testing::HasSubstr(std::string(message)));
    EXPECT_ANY_THROW(settings_of(text)) << text;
  }
}

TEST_F(Variables, ThatAreLackingStopNeitherAnOfflineToolNorAnNsid) {
  Diagnostics diagnostics;
  EXPECT_TRUE(config::parse_settings(with_node("${GSLB_TEST_NONE}") + "listen: ${GSLB_TEST_NONE}",
                                     "c", diagnostics, config::Credentials::kSkip));
  EXPECT_EQ(diagnostics.to_string(), "");

  const std::string text = with_keys("nsid: ${GSLB_TEST_NONE}");
  EXPECT_EQ(settings_of(text).nsid, "${GSLB_TEST_NONE}");
  EXPECT_THAT(messages_of(text), ::testing::HasSubstr("GSLB_TEST_NONE is not set"));
}

}  // namespace
}  // namespace gslb::test::config_tests
