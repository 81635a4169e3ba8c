#include "server/sources/config/kubeconfig.h"

#include <algorithm>

#include "base/base64.h"
#include "base/byte_order_mark.h"
#include "base/regular_file.h"
#include "base/text.h"
#include "server/sources/config/values.h"
#include "server/sources/config/yaml_tree.h"

namespace gslb::config {
namespace {

// Whatever is absent, null or of another shape reads as empty.
class KubeconfigValue {
 public:
  KubeconfigValue(const YamlTree& tree, const YamlNode* node) : tree_(&tree), node_(node) {}

  explicit operator bool() const { return node_ != nullptr && node_->size > 0; }

  KubeconfigValue operator[](std::string_view key) const {
    const std::span<const YamlNode> pairs = children_if(YamlNode::Kind::kMap);
    for (size_t at = 0; at < pairs.size(); at += 2) {
      if (tree_->text(pairs[at]) == key) return {*tree_, &pairs[at + 1]};
    }
    return {*tree_, nullptr};
  }

  [[nodiscard]] std::vector<KubeconfigValue> items() const {
    std::vector<KubeconfigValue> all;
    for (const YamlNode& item : children_if(YamlNode::Kind::kList)) all.emplace_back(*tree_, &item);
    return all;
  }

  [[nodiscard]] std::string exact_text() const {
    return node_ != nullptr ? std::string(tree_->text(*node_)) : "";
  }
  [[nodiscard]] std::string text() const { return std::string(trim(exact_text())); }
  [[nodiscard]] bool is_true() const {
    const std::string word = to_lower(text());
    return word == "true" || word == "yes" || word == "on";
  }

 private:
  [[nodiscard]] std::span<const YamlNode> children_if(YamlNode::Kind kind) const {
    if (node_ == nullptr || node_->kind != kind) return {};
    return tree_->children(*node_);
  }

  const YamlTree* tree_;
  const YamlNode* node_;
};

Status read_server_url(std::string_view url, kubernetes::Access& access) {
  if (const size_t separator = url.find("://"); separator != url.npos) {
    access.scheme = to_lower(url.substr(0, separator));
    url.remove_prefix(separator + 3);
  }
  while (url.ends_with('/')) url.remove_suffix(1);
  const std::string_view authority = url.substr(0, url.find('/'));
  access.path = url.substr(authority.size());
  const std::optional<probes::Destination> server = parse_authority(authority);
  if (!server || !parse_http_url(access.scheme + "://" + std::string(url)) ||
      url.find_first_of("?#") != url.npos) {
    return failure("the cluster's server must be a URL such as https://10.0.0.1:6443");
  }
  access.server = *server;
  if (server->port == 0) access.server.port = access.scheme == "https" ? 443 : 80;
  return {};
}

// kubectl leaves names to a SOCKS proxy, which libcurl calls socks5h.
Result<std::string> parse_proxy_url(const std::string& url) {
  constexpr std::string_view kSocks = "socks5://";
  if (url.empty()) return url;
  const bool is_socks = to_lower(url).starts_with(kSocks);
  const std::string rest = is_socks ? url.substr(kSocks.size()) : "";
  Result<std::string> parsed = parse_http_url(is_socks ? "http://" + rest : url);
  if (!parsed) return failure("proxy-url must be an http://, https:// or socks5:// URL");
  return is_socks ? "socks5h://" + rest : parsed;
}

// Keeps its first error, and goes on.
class KubeconfigReader {
 public:
  KubeconfigReader(const kubernetes::Connection& connection, const YamlTree& tree)
      : connection_(connection), root_(tree, &tree.root) {}

  Result<kubernetes::Access> read() && {
    std::string name =
        connection_.context.empty() ? root_["current-context"].text() : connection_.context;
    const std::vector<KubeconfigValue> contexts = root_["contexts"].items();
    if (contexts.empty()) return failure("it is not a kubeconfig: it has no contexts");
    if (name.empty() && contexts.size() > 1) {
      return failure("it has no current-context; choose one with `context`");
    }
    if (name.empty()) name = contexts.front()["name"].text();
    const KubeconfigValue context = find("context", name);
    read_cluster(find("cluster", context["cluster"].text()));
    if (context["user"]) read_user(find("user", context["user"].text()));
    if (!status_) return status_.error();
    return std::move(access_);
  }

 private:
  void note(Status status) {
    if (status_) status_ = std::move(status);
  }

  KubeconfigValue find(const std::string& noun, const std::string& name) {
    std::vector<std::string> names;
    for (const KubeconfigValue& entry : root_[noun + "s"].items()) {
      if (names.emplace_back(entry["name"].text()) == name) return entry[noun];
    }
    const std::vector<std::string_view> known(names.begin(), names.end());
    note(failure("it has no {} \"{}\"{}", noun, name, did_you_mean(name, known)));
    return root_[""];
  }

  [[nodiscard]] std::string path_in(const KubeconfigValue& value) const {
    return value ? path_beside(connection_.kubeconfig, value.text()) : "";
  }

  std::string read_pem(const KubeconfigValue& owner, const std::string& key) {
    const KubeconfigValue data = owner[key + "-data"];
    if (!data && !owner[key]) return "";
    const Result<std::string> pem =
        data ? parse_base64(data.text()).value_or("")
             : read_regular_file(path_in(owner[key]), kubernetes::kMostCredentialBytes);
    if (pem && pem->find("-----BEGIN") != pem->npos)
      return std::string(without_byte_order_mark(*pem));
    note(pem ? failure("{}{}", key, data ? "-data is not PEM in base64" : " names no PEM file")
             : pem.error());
    return "";
  }

  void read_cluster(const KubeconfigValue& cluster) {
    note(read_server_url(cluster["server"].text(), access_));
    access_.verifies = !cluster["insecure-skip-tls-verify"].is_true();
    access_.pem.authorities = read_pem(cluster, "certificate-authority");
    if (const KubeconfigValue name = cluster["tls-server-name"]) {
      const Result<probes::Destination> parsed = parse_destination(name.text());
      if (parsed) access_.tls_server_name = parsed->host;
      if (!parsed) note(failure("tls-server-name is not a host name"));
    }
    const Result<std::string> proxy = parse_proxy_url(cluster["proxy-url"].text());
    if (proxy) access_.proxy = *proxy;
    if (!proxy) note(proxy.error());
  }

  void read_user(const KubeconfigValue& user) {
    for (const char* key : {"auth-provider", "username", "as", "as-groups"}) {
      if (!user[key]) continue;
      note(failure("the user's {} is not supported; use a token, a certificate or exec", key));
    }
    access_.token = user["token"].text();
    access_.token_file = path_in(user["tokenFile"]);
    access_.pem.certificate = read_pem(user, "client-certificate");
    access_.pem.key = read_pem(user, "client-key");
    if (access_.pem.certificate.empty() != access_.pem.key.empty()) {
      note(failure("the user needs both a client-certificate and a client-key"));
    }
    // As with kubectl, a token or a certificate comes before a plugin.
    const bool has_token = user["token"] || user["tokenFile"];
    if (user["exec"] && !has_token && access_.pem.key.empty()) read_plugin(user["exec"]);
    if (access_.scheme == "http" && (has_token || access_.plugin) && !is_local()) {
      note(failure("the server must be https://, or the token would cross the network in clear"));
    }
  }

  [[nodiscard]] bool is_local() const {
    const Result<IpAddress> address = IpAddress::parse(access_.server.host);
    return access_.proxy.empty() &&
           (address ? address->is_loopback() : access_.server.host == "localhost");
  }

  void read_plugin(const KubeconfigValue& exec) {
    const std::string command = exec["command"].text();
    if (command.empty()) note(failure("the user's exec has no command"));
    if (!connection_.allows_exec) {
      note(failure("its user runs \"{}\"; to allow that, give the cluster `exec: true`", command));
    }
    if (exec["interactiveMode"].text() == "Always") {
      note(failure("the user's exec needs a terminal: its interactiveMode is Always"));
    }
    kubernetes::Plugin& plugin = access_.plugin.emplace();
    plugin.command = {command.find('/') != command.npos ? path_in(exec["command"]) : command};
    for (const KubeconfigValue& argument : exec["args"].items()) {
      plugin.command.push_back(argument.exact_text());
    }
    for (const KubeconfigValue& variable : exec["env"].items()) {
      plugin.environment.push_back(variable["name"].text() + '=' + variable["value"].exact_text());
    }
    plugin.api_version = exec["apiVersion"].text();
    plugin.wants_cluster = exec["provideClusterInfo"].is_true();
  }

  const kubernetes::Connection& connection_;
  KubeconfigValue root_;
  kubernetes::Access access_;
  Status status_;
};

}  // namespace

Result<kubernetes::Access> read_kubeconfig(const kubernetes::Connection& connection) {
  const std::string& path = connection.kubeconfig;
  const Result<std::string> text = read_regular_file(path, kubernetes::kMostCredentialBytes);
  if (!text) return text.error();
  if (is_marked_utf16(*text)) return failure("{}: {}", path, kUtf16Advice);
  Diagnostics diagnostics;
  const std::optional<YamlTree> tree = parse_yaml(*text, path, diagnostics);
  // Those messages may quote the text.
  if (!tree || diagnostics.error_count() > 0) {
    const int line = diagnostics.entries().empty() ? 0 : diagnostics.entries().front().where.line;
    return failure("{} is not one valid YAML or JSON document{}", path,
                   line > 0 ? fmt::format(", at line {}", line) : "");
  }
  Result<kubernetes::Access> access = KubeconfigReader(connection, *tree).read();
  if (!access) return failure("{}: {}", path, access.error().message);
  return access;
}

}  // namespace gslb::config
