#pragma once

#include <memory>
#include <string>
#include <variant>

#include "server/sources/kubernetes/object.h"
#include "server/sources/kubernetes/view.h"

namespace gslb::kubernetes {

// Every object of the kind, in place of all that were known.
struct Listed {
  CopyOnWrite<Objects> objects;
};
struct Put {
  std::shared_ptr<const Object> object;
};
struct Removed {
  std::string id;
};

// News of one kind of object in one cluster.
struct Update {
  std::string cluster;
  Kind kind;
  std::variant<Link, Listed, Put, Removed> news;
};

}  // namespace gslb::kubernetes
