#pragma once

#include <string>

#include "tests/support/temp_folder.h"

namespace gslb::test {

// A new certificate for `name` and 127.0.0.1. It is self-signed, and so its own authority.
struct Certificate {
  Certificate(const TempFolder& folder, const std::string& name);

  std::string file;
  std::string key_file;
  std::string pem;
  std::string key_pem;
};

}  // namespace gslb::test
