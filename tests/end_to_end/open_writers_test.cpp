#include "server/daemon/open_writers.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <list>

#include "tests/support/temp_folder.h"

namespace gslb::test::end_to_end_tests {
namespace {

TEST(OpenWriters, LetGoOfTheFoldersOfEarlierReleases) {
  const TempFolder releases;
  daemon::OpenWriters writers;
  std::list<std::ofstream> unclosed;
  const auto release = [&] {
    const std::string folder = releases.path(std::to_string(unclosed.size()));
    std::filesystem::create_directory(folder);
    const std::string path = folder + "/gslbd.yaml";
    writers.follow({{path, std::nullopt}});
    unclosed.emplace_back(path) << "listen:" << std::flush;
    return daemon::real_path(path);
  };
  while (unclosed.size() <= daemon::OpenWriters::kSpareFolders) release();
  EXPECT_EQ(writers.list().size(), unclosed.size());

  const std::string latest = release();
  unclosed.front() << " 127.0.0.1" << std::flush;
  EXPECT_THAT(writers.list(), ::testing::ElementsAre(latest));
}

}  // namespace
}  // namespace gslb::test::end_to_end_tests
