#include "tests/fleet_end_to_end/etcd_cluster.h"

#include <csignal>
#include <stdexcept>

#include "base/text.h"
#include "tests/support/http_call.h"
#include "tests/support/paths.h"

namespace gslb::test {
namespace {

constexpr const char* kEtcdProgram = "usr/bin/etcd";

std::string peer_url(size_t member) { return fmt::format("http://127.0.0.1:{}", 23800 + member); }

}  // namespace

bool have_etcd() { return have_program(peer_path(kEtcdProgram)); }

EtcdCluster::EtcdCluster(std::string origin, size_t members, Command flags, Command curl_flags)
    : origin_(std::move(origin)),
      flags_(std::move(flags)),
      curl_flags_(std::move(curl_flags)),
      folder_(std::in_place),
      members_(members) {
  start();
}

std::string EtcdCluster::url(size_t member) const {
  return fmt::format("{}:{}", origin_, 23790 + member);
}

Command EtcdCluster::command_for(size_t member) const {
  std::vector<std::string> cluster;
  for (size_t each = 0; each < members_.size(); ++each) {
    cluster.push_back(fmt::format("m{}={}", each, peer_url(each)));
  }
  const std::string name = fmt::format("m{}", member);
  Command command{peer_path(kEtcdProgram),
                  "--name=" + name,
                  "--data-dir=" + folder_->path(name),
                  "--initial-cluster=" + join(cluster, ","),
                  "--listen-peer-urls=" + peer_url(member),
                  "--initial-advertise-peer-urls=" + peer_url(member),
                  "--listen-client-urls=" + url(member),
                  "--advertise-client-urls=" + url(member)};
  command.insert(command.end(), flags_.begin(), flags_.end());
  return command;
}

void EtcdCluster::start() {
  for (size_t member = 0; member < members_.size(); ++member) {
    if (!members_[member]) members_[member].emplace(command_for(member));
  }
  for (const std::optional<Process>& member : members_) {
    if (!member->wait_for("serving")) throw std::runtime_error("no start:\n" + member->output());
  }
}

void EtcdCluster::freeze(size_t member) { members_[member]->signal(SIGSTOP); }

void EtcdCluster::kill_all() {
  for (std::optional<Process>& member : members_) member.reset();
}

void EtcdCluster::lose_data() {
  kill_all();
  folder_.emplace();
}

size_t EtcdCluster::leader() const {
  size_t member = 0;
  const auto next_leads = [&] {
    member = (member + 1) % members_.size();
    const nlohmann::json status = call("/v3/maintenance/status", {}, member);
    return status.contains("leader") && status.at("leader") == status.at("header").at("member_id");
  };
  if (!wait_until(next_leads)) throw std::runtime_error("etcd has no leader");
  return member;
}

nlohmann::json EtcdCluster::call(const std::string& path, const nlohmann::json& body,
                                 size_t member) const {
  const HttpOutcome outcome = http({.method = "POST",
                                    .url = url(member) + path,
                                    .body = body.is_null() ? "{}" : body.dump(),
                                    .curl_flags = curl_flags_});
  return outcome.status == 200 ? nlohmann::json::parse(outcome.body) : nlohmann::json();
}

}  // namespace gslb::test
