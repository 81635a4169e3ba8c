#include <fstream>

#include "base/result.h"
#include "tests/query_fixtures/raw_query.h"

int main(int argc, char** argv) {
  CHECK(argc == 2);
  gslb::Random random(1);
  for (int i = 0; i < 200; ++i) {
    std::ofstream file(fmt::format("{}/{}", argv[1], i));
    file << gslb::test::random_query(random).wire() << std::flush;
    CHECK(file.good());
  }
}
