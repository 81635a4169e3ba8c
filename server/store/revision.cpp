#include "server/store/revision.h"

#include <fmt/format.h>

#include "base/text.h"

namespace gslb::store {

std::string_view ObjectChange::verb() const {
  if (!before) return "added";
  return after ? "changed" : "removed";
}

void Revision::apply_to(ObjectSet& objects, const std::string& writer) const {
  objects.revision = number;
  if (action == kReload) return;
  for (const ObjectChange& change : changes) {
    change.after ? objects.put(change.key, *change.after, number, writer)
                 : objects.remove(change.key);
  }
}

void ChangeTally::add(const ObjectChange& change) {
  Group& group = groups_[{change.verb(), change.key.kind}];
  if (++group.count <= kMostNamed) group.names.push_back(change.key.name);
}

std::string ChangeTally::summary() const {
  std::vector<std::string> parts;
  for (const auto& [what, group] : groups_) {
    const auto [verb, kind] = what;
    const std::string_view noun = kind == ObjectKind::kRecords ? "record set" : to_string(kind);
    parts.push_back(group.count > kMostNamed
                        ? fmt::format("{} {}", verb, counted(group.count, noun))
                        : fmt::format("{} {}{} {}", verb, noun, group.count > 1 ? "s" : "",
                                      join(group.names, ", ")));
  }
  return parts.empty() ? "no change" : join(parts, "; ");
}

}  // namespace gslb::store
