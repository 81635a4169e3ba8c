#include <gmock/gmock.h>

#include "tests/support/paths.h"
#include "tests/support/process.h"

namespace gslb::test::harness_tests {
namespace {

using ::testing::HasSubstr;

Finished on_another_system(const std::string& commands) {
  return run({"bash", "-euo", "pipefail", "-c",
              "source scripts/packages.sh; system=fedora-42; as_root() { echo called apt; }; " +
                  commands + "; echo went on"},
             {.folder = source_path("")});
}

TEST(AnotherSystem, GoesOnIfNothingIsMissing) {
  const Finished finished = on_another_system(R"(install_packages "${BUILD_PACKAGES[@]}")");
  EXPECT_EQ(finished.out + finished.err, "went on\n");
}

TEST(AnotherSystem, IsToldOfAllThatIsMissingAndNothingIsInstalled) {
  const Finished finished =
      on_another_system("install_packages cmake no-such-program libfmt-dev libnosuch-dev");
  EXPECT_EQ(finished.status, 1);
  EXPECT_EQ(finished.out, "");
  EXPECT_THAT(finished.err, HasSubstr("no-such-program"));
  EXPECT_THAT(finished.err, HasSubstr("module:libnosuch or module:nosuch"));
  EXPECT_THAT(finished.err, ::testing::Not(::testing::ContainsRegex("cmake|libfmt")));
}

TEST(AnotherSystem, WithoutMicromambaIsToldWhichTestsAreSkipped) {
  const Finished finished = on_another_system("PATH=/nowhere install_kubernetes build/nowhere");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.out, HasSubstr("Helm chart, will be skipped"));
}

}  // namespace
}  // namespace gslb::test::harness_tests
