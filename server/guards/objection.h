#pragma once

#include <string>
#include <vector>

namespace gslb::guards {

// Why a valid change should not be made, unless it is forced.
struct Objection {
  std::string message;
  std::string file;             // The key of the file that it is due to, if it is one.
  bool needs_a_server = false;  // A start could not find it again, so it has to be remembered.
};

using Objections = std::vector<Objection>;

// Of many, only the first few and a count.
inline std::vector<std::string> messages_of(const Objections& objections) {
  constexpr size_t kMostListed = 20;
  std::vector<std::string> messages;
  for (const Objection& objection : objections) {
    if (messages.size() == kMostListed) {
      messages.back() += " (and " + std::to_string(objections.size() - kMostListed) + " more)";
      break;
    }
    messages.push_back(objection.message);
  }
  return messages;
}

}  // namespace gslb::guards
