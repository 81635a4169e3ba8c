#include "server/sources/config/service_keys.h"

#include "server/model/limits.h"
#include "server/sources/config/values.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::config {
namespace {

std::optional<std::chrono::seconds> read_ttl(const YamlValue& value) {
  const auto ttl = value.duration(0s, limit::kTtl);
  if (!ttl) return std::nullopt;
  if (*ttl % 1s == 0s) return std::chrono::floor<std::chrono::seconds>(*ttl);
  value.error("a TTL must be a whole number of seconds");
  return std::nullopt;
}

// The keys that are about the name, and not its pool. Returns the value of min_ttl.
YamlValue read_name_keys(YamlFields& fields, model::Service& service) {
  const YamlValue written_ttl = fields["ttl"];
  YamlValue min_ttl = fields["min_ttl"];
  const auto ttl = read_ttl(written_ttl);
  const auto least = read_ttl(min_ttl);
  service.ttl = ttl.value_or(written_ttl ? least.value_or(service.ttl) : service.ttl);
  service.min_ttl = least.value_or(service.ttl);
  service.address_hints = fields["address_hints"].boolean().value_or(service.address_hints);
  return min_ttl;
}

class CallbackReporter final : public model::Reporter {
 public:
  explicit CallbackReporter(std::function<void(const model::Problem&)> callback)
      : callback_(std::move(callback)) {}

  void report(const model::Problem& problem) override { callback_(problem); }

 private:
  std::function<void(const model::Problem&)> callback_;
};

}  // namespace

WrittenService read_service_keys(const YamlValue& value, const std::string& name, Draft& draft) {
  WrittenService written{{.name = name}};
  model::Service& service = written.service;
  const size_t errors_before = value.error_count();
  std::optional<YamlValue> min_ttl;
  std::optional<YamlValue> shared;
  WrittenPool own = [&] {
    YamlFields fields = value.fields();
    min_ttl = read_name_keys(fields, service);
    service.pool_name = shared.emplace(fields["pool"]).parse(model::parse_identifier).value_or("");
    using Need = WrittenPool::Need;
    return WrittenPool(value, fields, service.name, false,
                       *shared ? Need::kNothing : Need::kEndpoints, draft);
  }();
  if (*shared) {
    own.refuse_all(
        "cannot stand beside pool; it belongs in that pool, or give the service its own");
  } else {
    own.check(value.error_count() == errors_before);
    written.references = own.references;
    service.pool = std::move(own.pool);
  }
  CallbackReporter reporter([&](const model::Problem& problem) {
    if (problem.part == model::Part::kMinTtl) min_ttl->error(problem.message);
    if (problem.part == model::Part::kCname) own.report(problem);
  });
  model::check_service(service, reporter);
  if (*shared) written.shared_pool = {service.pool_name, shared->origin()};
  return written;
}

model::Service read_template_keys(const YamlValue& value, std::vector<model::Endpoint> stand_ins,
                                  Draft& draft) {
  model::Service service;
  const size_t errors_before = value.error_count();
  std::optional<YamlValue> min_ttl;
  WrittenPool own = [&] {
    YamlFields fields = value.fields();
    min_ttl = read_name_keys(fields, service);
    if (const YamlValue endpoints = fields["endpoints"]) {
      endpoints.error("cannot be in a template: the clusters supply them");
    }
    return WrittenPool(value, fields, "", false, WrittenPool::Need::kNothing, draft);
  }();
  service.pool = own.pool;
  if (stand_ins.empty() || value.error_count() != errors_before) return service;

  model::Service example = kubernetes::instantiate(service, "example.com");
  model::Pool& pool = example.pool.edit();
  pool.endpoints = std::move(stand_ins);
  for (model::Endpoint& endpoint : pool.endpoints) {
    endpoint.addresses = pool.fallback.empty() ? std::vector{IpAddress()} : pool.fallback;
  }
  CallbackReporter reporter([&](const model::Problem& problem) {
    if (problem.part == model::Part::kMinTtl) return min_ttl->error(problem.message);
    if (problem.part != model::Part::kWhole && problem.part < model::Part::kEndpoint &&
        problem.part != model::Part::kEndpoints) {
      return own.report(problem);
    }
    // A name that only some of the clusters have may still be sound.
    value.warning("with an endpoint in every cluster: " + problem.message);
  });
  model::check_pool(pool, draft.globals.regions, reporter);
  model::check_service(example, reporter);
  return service;
}

WrittenPool read_pool_keys(const YamlValue& value, const std::string& name, Draft& draft) {
  const size_t errors_before = value.error_count();
  WrittenPool written = [&] {
    YamlFields fields = value.fields();
    return WrittenPool(value, fields, name, true, WrittenPool::Need::kEndpoints, draft);
  }();
  written.check(!name.empty() && value.error_count() == errors_before);
  return written;
}

std::string describe_unknown_pool(const std::string& name,
                                  std::span<const std::string_view> known) {
  const std::string hint = did_you_mean(name, known);
  return fmt::format("unknown pool \"{}\"{}", name, hint.empty() ? "; add it to pools" : hint);
}

}  // namespace gslb::config
