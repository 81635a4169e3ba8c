#include "server/sources/kubernetes/messages.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"
#include "server/model/limits.h"
#include "server/sources/kubernetes/json_fields.h"

namespace gslb::kubernetes {
namespace {

constexpr const char* kOptInLabel = "gslbd/steer";
constexpr int kPageSize = 500;
constexpr size_t kLongestRefusal = 300;
// Of an object's hosts, listeners or parents.
constexpr size_t kMostParts = 1000;

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const uint8_t c : text) {
    encoded += std::isalnum(c) != 0 ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return encoded;
}

// A Gateway takes part through its routes, and needs no label.
std::string collection_of(Kind kind) {
  return fmt::format(
      "{}/{}?{}", kNames[kind].group_path, kNames[kind].resource,
      kind == Kind::kGateway ? "" : "labelSelector=" + percent_encoded(kOptInLabel) + "%3Dtrue&");
}

// With a finalizer, a deletion shows at first only as a timestamp.
bool takes_part(Kind kind, const json& metadata) {
  return field_at(metadata, "deletionTimestamp").is_null() &&
         (kind == Kind::kGateway || text_at(metadata, "labels", kOptInLabel) == "true");
}

// The status of each Accepted condition of a route.
using Verdicts = std::vector<std::pair<Parent, std::string>>;

// They may lag an edit of the reference. So that on the very reference counts if there is one, and
// otherwise the best on its gateway.
std::string_view verdict_on(const Parent& parent, const Verdicts& verdicts) {
  std::string_view best;
  for (const auto& [judged, verdict] : verdicts) {
    if (judged == parent) return verdict;
    if (judged.gateway == parent.gateway && best != "True") best = verdict;
  }
  return best;
}

class ObjectReader {
 public:
  explicit ObjectReader(const json& item)
      : metadata_(field_at(item, "metadata")),
        spec_(field_at(item, "spec")),
        status_(field_at(item, "status")),
        namespace_(text(metadata_, "namespace")) {}

  Object read(Kind kind) && {
    object_.id = namespace_ + '/' + text(metadata_, "name");
    object_.created = text(metadata_, "creationTimestamp");
    object_.annotations = {annotation("gslbd/hostname"), annotation("gslbd/template"),
                           annotation("gslbd/weight"), annotation("gslbd/families")};
    if (kind == Kind::kService) read_service();
    if (kind == Kind::kIngress) read_ingress();
    if (kind == Kind::kGateway) read_gateway();
    if (kind == Kind::kRoute) read_route();
    tidy(object_.hosts, kMostParts);
    tidy(object_.addresses, limit::kAddresses);
    return std::move(object_);
  }

 private:
  std::string text(const json& value, const char* key) {
    const std::string whole = text_at(value, key);
    if (whole.size() <= kLongestField) return std::string(trim(whole));
    object_.flaw = fmt::format("its {} is over the limit of {} bytes", key, kLongestField);
    return "";
  }

  // Of one that is too long, enough is kept to show that.
  [[nodiscard]] std::string annotation(const char* key) const {
    return std::string(trim(text_at(metadata_, "annotations", key)).substr(0, kLongestField + 1));
  }

  std::span<const json> parts(const json& value, const char* key) {
    const json::array_t& all = items_at(value, key);
    if (all.size() <= kMostParts) return all;
    object_.flaw = fmt::format("it has {} {}; the limit is {}", all.size(), key, kMostParts);
    return {};
  }

  // A controller may give the same things in another order each time.
  static void tidy(std::vector<std::string>& texts, size_t most) {
    std::erase(texts, "");
    std::ranges::sort(texts);
    texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
    texts.resize(std::min(texts.size(), most));
    texts.shrink_to_fit();
  }

  void read_load_balancer() {
    for (const json& entry : items_at(status_, "loadBalancer", "ingress")) {
      const std::string address = text(entry, "ip");
      object_.addresses.push_back(address.empty() ? text(entry, "hostname") : address);
    }
  }

  void read_service() {
    if (text_at(spec_, "type") != "LoadBalancer") object_.flaw = "its type is not LoadBalancer";
    read_load_balancer();
  }

  void read_ingress() {
    for (const json& rule : parts(spec_, "rules")) object_.hosts.push_back(text(rule, "host"));
    read_load_balancer();
  }

  void read_gateway() {
    // Its routes are then as if it had not accepted them.
    if (text_at(metadata_, "labels", kOptInLabel) == "false") return;
    for (const json& address : items_at(status_, "addresses")) {
      const std::string type = text_at(address, "type");
      if (type.empty() || type == "IPAddress" || type == "Hostname") {
        object_.addresses.push_back(text(address, "value"));
      }
    }
    for (const json& listener : parts(spec_, "listeners")) {
      const std::string protocol = text_at(listener, "protocol");
      if (protocol != "HTTP" && protocol != "HTTPS") continue;
      const std::string from = text_at(listener, "allowedRoutes", "namespaces", "from");
      object_.listeners.push_back({text(listener, "name"), text(listener, "hostname"),
                                   integer_at(listener, "port"), !from.empty() && from != "Same"});
    }
  }

  // Without a gateway if it refers to something else, such as the Service of a mesh.
  Parent read_reference(const json& reference) {
    const std::string kind = text_at(reference, "kind");
    const std::string group = text_at(reference, "group");
    if (!kind.empty() && kind != "Gateway") return {};
    if (!group.empty() && group != "gateway.networking.k8s.io") return {};
    const std::string elsewhere = text(reference, "namespace");
    return {(elsewhere.empty() ? namespace_ : elsewhere) + '/' + text(reference, "name"),
            text(reference, "sectionName"), integer_at(reference, "port")};
  }

  void read_route() {
    for (const json& host : parts(spec_, "hostnames")) {
      if (!host.is_string()) continue;
      object_.hosts.push_back(host.get<std::string>().substr(0, kLongestField));
    }
    Verdicts verdicts;
    for (const json& entry : parts(status_, "parents")) {
      for (const json& condition : items_at(entry, "conditions")) {
        if (text_at(condition, "type") != "Accepted") continue;
        verdicts.emplace_back(read_reference(field_at(entry, "parentRef")),
                              text_at(condition, "status"));
        break;
      }
    }
    for (const json& reference : parts(spec_, "parentRefs")) {
      Parent parent = read_reference(reference);
      if (parent.gateway.empty()) continue;
      const std::string_view verdict = verdict_on(parent, verdicts);
      if (verdict == "True") object_.parents.push_back(std::move(parent));
      if (verdict != "True" && verdict != "False") object_.awaits_verdict = true;
    }
  }

  Object object_;
  const json& metadata_;
  const json& spec_;
  const json& status_;
  std::string namespace_;
};

// A page as its items, and the rest with a 0 for each. As one tree it would take ten times its
// size.
struct SplitPage {
  explicit SplitPage(std::string_view body) {
    std::string open;  // The brackets that the scan is within.
    const auto is_between_items = [&] { return open == "{["; };
    size_t taken = 0;
    const auto take_up_to = [&](size_t end) {
      const size_t start = std::exchange(taken, end);
      return body.substr(start, end - start);
    };
    bool in_string = false;
    for (size_t at = 0; at < body.size(); ++at) {
      const char c = body[at];
      if (in_string) {
        at += c == '\\' ? 1 : 0;
        in_string = c != '"';
      } else if (c == '"') {
        in_string = true;
      } else if (c == '{' || c == '[') {
        if (is_between_items()) rest.append(take_up_to(at)) += '0';
        open += c;
      } else if ((c == '}' || c == ']') && !open.empty()) {
        open.pop_back();
        if (is_between_items()) items.push_back(take_up_to(at + 1));
      }
    }
    rest += take_up_to(body.size());
  }

  std::vector<std::string_view> items;
  std::string rest;
};

Error too_large() { return failure("an object is over the limit of {} bytes", kMostObjectBytes); }

bool has_identity(const json& item) { return !text_at(item, "metadata", "name").empty(); }

}  // namespace

std::string list_target(Kind kind, std::string_view next) {
  return fmt::format("{}limit={}{}", collection_of(kind), kPageSize,
                     next.empty() ? "" : "&continue=" + percent_encoded(next));
}

std::string watch_target(Kind kind, std::string_view version, std::chrono::seconds timeout) {
  return fmt::format("{}watch=true&allowWatchBookmarks=true&resourceVersion={}&timeoutSeconds={}",
                     collection_of(kind), percent_encoded(version), timeout.count());
}

// Whatever else answers 200, such as a proxy's login page, must not pass for an empty list.
Result<Page> read_page(Kind kind, std::string_view body) {
  const Error not_a_list{"the reply is not a Kubernetes list"};
  const SplitPage split(body);
  if (split.rest.size() > kMostObjectBytes) return not_a_list;
  const json frame = parse_leniently(split.rest);
  Page page{.version = text_at(frame, "metadata", "resourceVersion"),
            .next = text_at(frame, "metadata", "continue")};
  const json& items = field_at(frame, "items");
  if (page.version.empty() || !frame.contains("items") || !(items.is_array() || items.is_null()) ||
      items.size() != split.items.size()) {
    return not_a_list;
  }
  for (const std::string_view text : split.items) {
    if (text.size() > kMostObjectBytes) return too_large();
    const json item = parse_leniently(text);
    if (!has_identity(item)) return not_a_list;
    if (takes_part(kind, field_at(item, "metadata"))) {
      page.objects.push_back(ObjectReader(item).read(kind));
    }
  }
  return page;
}

Result<Event> read_event(Kind kind, std::string_view line) {
  if (line.size() > kMostObjectBytes) return too_large();
  const json whole = parse_leniently(line);
  const json& item = field_at(whole, "object");
  const std::string type = text_at(whole, "type");
  Event event{.version = text_at(item, "metadata", "resourceVersion")};
  if (type == "ERROR") {
    event.type = Event::Type::kError;
    event.code = static_cast<int>(integer_at(item, "code"));
    event.message = text_at(item, "message").substr(0, kLongestRefusal);
  } else if ((type == "ADDED" || type == "MODIFIED" || type == "DELETED") && has_identity(item)) {
    const bool stays = type != "DELETED" && takes_part(kind, field_at(item, "metadata"));
    event.type = stays ? Event::Type::kPut : Event::Type::kRemoved;
    event.object = ObjectReader(item).read(kind);
  } else if (type != "BOOKMARK") {
    return failure("the reply is not a stream of Kubernetes events");
  }
  return event;
}

std::string read_refusal(std::string_view body) {
  const json status = parse_leniently(body.substr(0, kMostObjectBytes));
  if (text_at(status, "kind") != "Status") return "";
  return text_at(status, "message").substr(0, kLongestRefusal);
}

}  // namespace gslb::kubernetes
