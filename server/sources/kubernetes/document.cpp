#include "server/sources/kubernetes/document.h"

#include "base/text.h"
#include "server/store/stored_form.h"

namespace gslb::kubernetes {

// The first line has the version and each cluster's server, and each of the rest is one of these.
// As one tree, the document would take more memory than all that is served of it.
struct StoredLine {
  std::string cluster;
  std::string kind;
  std::optional<Object> object;
  std::optional<Missing> missing;
};

}  // namespace gslb::kubernetes

namespace gslb::store {
GSLB_STORED_FIELDS(kubernetes::Annotations, hostname, template_name, weight, families);
GSLB_STORED_FIELDS(kubernetes::Listener, name, host, port, is_shared);
GSLB_STORED_FIELDS(kubernetes::Parent, gateway, section, port);
GSLB_STORED_FIELDS(kubernetes::Object, id, created, flaw, annotations, earlier, hosts, addresses,
                   listeners, parents, awaits_verdict);
GSLB_STORED_FIELDS(kubernetes::Claim, name, object, in_namespace, template_name, weight, addresses,
                   alias, families);
GSLB_STORED_FIELDS(kubernetes::Missing, claims, since, is_retained);
GSLB_STORED_FIELDS(kubernetes::StoredLine, cluster, kind, object, missing);
}  // namespace gslb::store

namespace gslb::kubernetes {
namespace {

using Servers = std::map<std::string, std::string>;  // By cluster.

constexpr const char* kClustersField = "clusters";

}  // namespace

std::string write_document(const Inventories& inventories) {
  const store::StoredForm form = store::StoredForm::converting_times();
  Servers servers;
  std::string lines;
  const auto add = [&](const StoredLine& line) { (lines += '\n') += form.encode(line, "{}"); };
  for (const auto& [cluster, inventory] : inventories) {
    if (!inventory.is_known()) continue;
    servers[cluster] = inventory.server();
    for (const Kind kind : kKinds) {
      for (const auto& [id, object] : *inventory.lists()[kind]) {
        add({cluster, std::string(kNames[kind].kind), *object});
      }
    }
    for (const auto& [name, missing] : inventory.missing()) {
      add({.cluster = cluster, .missing = missing});
    }
  }
  return form.encode_document(kClustersField, servers) + lines;
}

Result<Inventories> read_document(std::string_view text) {
  if (text.empty()) return Inventories();
  const store::StoredForm form = store::StoredForm::converting_times();
  const std::vector<std::string_view> lines = split(text, '\n');
  const auto servers = form.decode_document<Servers>(kClustersField, lines.front());
  if (!servers) return servers.error();

  std::map<std::string, std::pair<Lists, Inventory::MissingByName>> parts;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    Result<StoredLine> stored = form.decode("an object", line, StoredLine());
    if (!stored) return stored.error();
    auto& [lists, missing] = parts[stored->cluster];
    if (stored->missing && !stored->missing->claims.empty()) {
      missing[stored->missing->claims.front().name] = *stored->missing;
    }
    for (const Kind kind : kKinds) {
      if (!stored->object || kNames[kind].kind != stored->kind) continue;
      lists[kind].edit()[stored->object->id] = std::make_shared<Object>(*stored->object);
    }
  }
  Inventories inventories;
  for (const auto& [name, server] : *servers) {
    inventories.try_emplace(name, server, std::move(parts[name].first),
                            std::move(parts[name].second));
  }
  return inventories;
}

}  // namespace gslb::kubernetes
