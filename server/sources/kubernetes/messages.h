#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "server/sources/kubernetes/object.h"

// What is asked of an API server, and what it sends back.
namespace gslb::kubernetes {

// Each is a path with its query. `next` is from the page before, or empty.
std::string list_target(Kind kind, std::string_view next);
std::string watch_target(Kind kind, std::string_view version, std::chrono::seconds timeout);

// Without the objects that have not opted in, or are being deleted.
struct Page {
  std::vector<Object> objects;
  std::string version;
  std::string next;  // Empty on the last.
};

Result<Page> read_page(Kind kind, std::string_view body);

struct Event {
  enum class Type : uint8_t { kPut, kRemoved, kBookmark, kError };

  Type type = Type::kBookmark;
  std::string version;
  Object object;
  int code = 0;  // This and the next are of an error.
  std::string message;
};

Result<Event> read_event(Kind kind, std::string_view line);

// What the body of a refusal says, if it is the API's own; otherwise nothing.
std::string read_refusal(std::string_view body);

}  // namespace gslb::kubernetes
