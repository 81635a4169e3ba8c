#include "tools/importer/gdnsd/service_types.h"

#include <algorithm>

#include "base/text.h"
#include "tools/importer/gdnsd/stanza.h"
#include "zones/file/field_reader.h"

namespace gslb::importer {
namespace {

// In seconds, as gdnsd has them.
constexpr uint64_t kLongestInterval = 3600;
constexpr uint64_t kLongestTimeout = 300;

Probe read_timing(const Value& type, Stanza& stanza) {
  Probe probe{type.key, type.where};
  probe.interval = stanza.number("interval", 1, kLongestInterval).value_or(10);
  probe.timeout = stanza.number("timeout", 1, kLongestTimeout)
                      .value_or(std::max<uint64_t>(probe.interval / 2, 1));
  probe.fall = stanza.number("down_thresh", 1, UINT16_MAX).value_or(10);
  probe.rise = stanza.number("up_thresh", 1, UINT16_MAX).value_or(20);
  return probe;
}

// gdnsd sends it as it is, and gslbd adds the probe's port.
void read_vhost(const std::string& vhost, Probe& probe, Findings& findings) {
  const size_t colon = vhost.rfind(':');
  const auto port = colon == vhost.npos || IpAddress::parse(vhost)
                        ? std::nullopt
                        : parse_unsigned(vhost.substr(colon + 1));
  probe.host = port ? vhost.substr(0, colon) : vhost;
  if (!port || *port == probe.port) return;
  findings.loss(probe.where, "the Host of {} will have the port that is probed, {}, and not {}",
                probe.name, probe.port, *port);
}

void read_http_request(Stanza& stanza, Probe& probe, Findings& findings) {
  probe.type = "http";
  probe.port = stanza.number("port", 1, UINT16_MAX).value_or(80);
  probe.path = stanza.text("url_path").value_or("");
  read_vhost(stanza.text("vhost").value_or(""), probe, findings);
  const Value* codes = stanza.take("ok_codes");
  probe.statuses = codes != nullptr ? texts_of(*codes, findings) : std::vector<std::string>{"200"};
}

}  // namespace

ServiceTypes::ServiceTypes(const Value* stanza, Findings& findings)
    : stanza_(stanza), findings_(findings) {
  const Stanza must_be_a_hash(stanza, findings);
}

void ServiceTypes::monitor(Node& leaf, const Value* names) {
  if (names == nullptr) return;
  for (const std::string& name : texts_of(*names, findings_)) {
    if (!used_.contains(name)) {
      const Value* type = stanza_ != nullptr ? stanza_->find(name) : nullptr;
      if (type == nullptr) {
        return findings_.error(names->where, "there is no service type {}", zones::excerpt(name));
      }
      used_[name] = read(*type);
    }
    const auto& [probe, always_down] = used_[name];
    leaf.always_down = leaf.always_down || always_down;
    if (probe && std::ranges::count(leaf.probes, *probe) == 0) leaf.probes.push_back(*probe);
  }
}

ServiceTypes::Monitor ServiceTypes::read(const Value& type) {
  Stanza stanza(&type, findings_);
  const Value* plugin = stanza.require("plugin");
  if (plugin == nullptr) return {};
  Probe probe = read_timing(type, stanza);
  const auto forgiven_after = stanza.number("ok_thresh", 1, UINT16_MAX).value_or(10);

  if (plugin->text == "null") return {.always_down = true};
  if (plugin->text == "static") {
    const bool is_down = equal_ignoring_case(stanza.text("state").value_or("up"), "down");
    stanza.finish();
    return {.always_down = is_down};
  }
  if (plugin->text == "http_status") {
    read_http_request(stanza, probe, findings_);
  } else if (plugin->text == "tcp_connect") {
    probe.type = "tcp";
    const Value* port = stanza.require("port");
    if (port != nullptr) probe.port = number_of(*port, 1, UINT16_MAX, findings_).value_or(0);
  } else {
    findings_.loss(type.where,
                   "the service type {} uses {}, which has no counterpart, so what it watches "
                   "counts as up; report its verdicts to a push probe",
                   type.key, plugin->text);
    return {};
  }
  if (forgiven_after > 1 && probe.fall > 1) {
    findings_.note(type.where, "{} counts only failures in a row, as if its ok_thresh were 1",
                   type.key);
  }
  if (probe.type == "http" && probe.host.empty()) {
    findings_.note(type.where,
                   "{} has no vhost, so it sends the address as Host, where gdnsd sends none",
                   type.key);
  }
  stanza.finish();
  return {std::move(probe)};
}

void ServiceTypes::note_unused() const {
  if (stanza_ == nullptr) return;
  for (const Value& type : stanza_->items) {
    if (used_.contains(type.key)) continue;
    findings_.note(type.where, "nothing in use has the service type {}; it is left out", type.key);
  }
}

}  // namespace gslb::importer
