#include "server/sources/kubernetes/authenticator.h"

#include <utility>

namespace gslb::kubernetes {
namespace {

// The kinds retry one by one, and a plugin may take a second of CPU.
constexpr Duration kPluginSpacing = 2s;
constexpr Duration kExpiryMargin = 10s;

}  // namespace

void Authenticator::get(Done done) {
  Result<Access> access = read_();
  if (!access || !access->plugin) return done(access);
  if (!run_ && can_reuse(*access->plugin)) return done(with_credential(*std::move(access)));
  waiting_.push_back(std::move(done));
  if (!run_) run_plugin(*access);
}

bool Authenticator::can_reuse(const Plugin& plugin) const {
  if (plugin != plugin_) return false;
  if (steady_now() < ended_at_ + kPluginSpacing) return true;
  return credential_ && !is_refused_ && wall_now() + kExpiryMargin < credential_->expires_at;
}

Result<Access> Authenticator::with_credential(Access access) const {
  if (!credential_) {
    return failure("the plugin {}: {}", plugin_.command.front(), credential_.error().message);
  }
  access.token = credential_->token;
  if (!credential_->certificate.empty()) {
    access.pem.certificate = credential_->certificate;
    access.pem.key = credential_->key;
  }
  return access;
}

void Authenticator::run_plugin(const Access& access) {
  plugin_ = *access.plugin;
  std::vector<std::string> environment = plugin_.environment;
  environment.push_back("KUBERNETES_EXEC_INFO=" + write_exec_info(access));
  run_.emplace(loop_, plugin_.command, std::move(environment), plugin_timeout_,
               [this, access](const Result<std::string>& printed) {
                 run_.reset();
                 credential_ = printed ? read_credential(*printed) : printed.error();
                 ended_at_ = steady_now();
                 is_refused_ = false;
                 const Result<Access> complete = with_credential(access);
                 for (const Done& done : std::exchange(waiting_, {})) done(complete);
               });
}

}  // namespace gslb::kubernetes
