#include "server/sources/kubernetes/merge.h"

#include <algorithm>
#include <map>

#include "base/halving.h"
#include "server/model/difference.h"
#include "server/query/alias_loops.h"
#include "server/sources/kubernetes/endpoint.h"
#include "server/sources/secondary/install.h"

namespace gslb::kubernetes {
namespace {

using ClaimsByCluster = std::map<size_t, std::vector<const Claim*>>;
using Offers = std::map<size_t, Offer>;  // By cluster.

class FirstError final : public model::Reporter {
 public:
  void report(const model::Problem& problem) override {
    if (status && problem.severity == Severity::kError) status = Error{problem.message};
  }

  Status status;
};

// A template does not know how many clusters will have the name, nor in which families.
model::Service service_of(model::Service service, const Offers& offers) {
  model::Pool& pool = service.pool.edit();
  for (const auto& [cluster, offer] : offers) pool.endpoints.push_back(offer.endpoint);
  pool.min_healthy.count = std::min<uint32_t>(pool.min_healthy.count, pool.endpoints.size());
  std::erase_if(pool.fallback, [&](const IpAddress& one) { return !pool.serves(one.family()); });
  return service;
}

bool has_address_records(const zones::Zone& zone, const zones::Name& name) {
  const std::optional<zones::Node> node = zone.find(name);
  using enum zones::RecordType;
  return node && !node->has_service() &&
         (node->find(kA) || node->find(kAaaa) || node->find(kCname));
}

bool has_endpoint_for(const model::Service& service, const Cluster& cluster, const Claim& claim) {
  return std::ranges::any_of(service.pool->as_declared(), [&](const model::Endpoint& endpoint) {
    const auto is_claimed = [&](const IpAddress& address) {
      return std::ranges::count(claim.addresses, address.to_string()) > 0;
    };
    const bool has_alias = !claim.alias.empty() && claim.alias == endpoint.options->alias;
    return endpoint.name == cluster.name &&
           (has_alias || std::ranges::any_of(endpoint.addresses, is_claimed));
  });
}

model::Service without_endpoints(model::Service service) {
  model::Pool& pool = service.pool.edit();
  pool.reset_to_declared();
  pool.endpoints.clear();
  return service;
}

Status check_alias_loops(const model::Service& service, const query::Catalog& catalog) {
  for (const model::Endpoint& endpoint : service.pool->as_declared()) {
    const std::string& alias = endpoint.options->alias;
    const auto loop = alias.empty() ? std::nullopt : query::find_alias_loop(catalog, alias);
    if (loop) return Error{loop->message};
  }
  return {};
}

class Merger {
 public:
  Merger(std::shared_ptr<const query::Catalog> catalog, const Settings& settings,
         const Limits& limits)
      : settings_(settings),
        limits_(limits),
        before_(catalog),
        difference_(*before_->model, kSource),
        merged_{std::move(catalog), {settings.clusters.size(), std::vector<Problem>()}} {}

  void gather(size_t cluster, const Inventory& inventory) {
    merged_.problems[cluster] = inventory.claims().problems;
    for (const Claim& claim : inventory.claims().all) gather(cluster, claim);
    for (const auto& [name, missing] : inventory.missing()) {
      for (const Claim& claim : missing.claims) gather(cluster, claim);
    }
  }

  Merged finish() && {
    for (const auto& [name, claims] : claims_) declare(std::string(name), claims);
    model::ChangeSet changes = std::move(difference_).finish();
    std::vector<model::Service> services = std::exchange(changes.services, {});
    // Should the removals be refused, the next merge has them again.
    if (!changes.empty()) std::ignore = apply(std::move(changes));
    try_by_halves(std::span(services), [&](std::span<model::Service> some) {
      const Status applied = apply({.source = kSource, .services = {some.begin(), some.end()}});
      if (!applied && some.size() == 1) refuse(some.front().name, applied.error());
      return applied.ok();
    });
    for (std::vector<Problem>& problems : merged_.problems) std::ranges::sort(problems);
    return std::move(merged_);
  }

 private:
  void report(size_t cluster, std::span<const Claim* const> claims, Reason reason,
              const std::string& message, bool is_skipped = true) {
    for (const Claim* claim : claims) {
      merged_.problems[cluster].push_back(
          {claim->object, claim->name, reason, message, is_skipped});
    }
  }

  void gather(size_t cluster, const Claim& claim) {
    const auto skip = [&](Reason reason, const std::string& message) {
      report(cluster, std::array{&claim}, reason, message);
    };
    if (const Status may = check_permission(settings_.clusters[cluster], claim); !may) {
      return skip(Reason::kNotAllowed, may.error().message);
    }
    const model::Service* existing = before_->model->find_service(claim.name);
    if (existing != nullptr && existing->source != kSource) {
      return skip(Reason::kTaken, "that name belongs to " + existing->source);
    }
    const Result<zones::Name> name = zones::Name::parse(claim.name);
    const zones::Zone* zone = name ? before_->zones.find(*name) : nullptr;
    if (zone == nullptr) return skip(Reason::kNotAllowed, "that name is outside every zone");
    // The zone would refuse it too, but at more cost, and a site that is moving has many.
    if (!zone->is_secondary() && has_address_records(*zone, *name)) {
      return skip(Reason::kTaken, "that name has an A, AAAA or CNAME record in its zone");
    }
    // The configuration and the annotations cannot change at one moment.
    if (const Status known = check_template(claim, settings_); !known) {
      const bool stays =
          existing != nullptr && has_endpoint_for(*existing, settings_.clusters[cluster], claim);
      report(cluster, std::array{&claim}, Reason::kInvalid, known.error().message, !stays);
      if (!stays) return;
    }
    claims_[claim.name][cluster].push_back(&claim);
  }

  // The first that is named from a namespace that has the name. Clusters change their minds one at
  // a time, so a difference leaves none of them out.
  std::string choose_template(const Offers& offers) {
    std::string chosen;
    for (const auto& [cluster, offer] : offers) {
      for (const Claim* claim : offer.claims) {
        const bool has_say = claim->in_namespace == offer.claims.front()->in_namespace;
        if (has_say && chosen.empty()) chosen = claim->template_name;
      }
    }
    if (chosen.empty()) chosen = kDefaultTemplate;
    for (const auto& [cluster, offer] : offers) {
      for (const Claim* claim : offer.claims) {
        if (claim->template_name.empty() || claim->template_name == chosen) continue;
        report(
            cluster, std::array{claim}, Reason::kTaken,
            fmt::format("a name has one template, and other objects have made it \"{}\"", chosen),
            /*is_skipped=*/false);
      }
    }
    return chosen;
  }

  // A service outlasts its template, with the settings that it has.
  std::optional<model::Service> blank_for(const std::string& name, const Offers& offers) {
    const std::string chosen = choose_template(offers);
    const auto found = settings_.templates.find(chosen);
    if (found != settings_.templates.end()) return instantiate(found->second, name);
    const model::Service* served = before_->model->find_service(name);
    for (const auto& [cluster, offer] : offers) {
      if (chosen != kDefaultTemplate) break;  // Any other has been reported.
      report(cluster, offer.claims, Reason::kInvalid,
             "it has no gslbd/template, and there is no template \"default\"", served == nullptr);
    }
    return served != nullptr ? std::optional(without_endpoints(*served)) : std::nullopt;
  }

  // Leaves out, with a report, the offers for which `check` fails.
  template <typename Check>
  void sift(Offers& offers, Reason reason, const Check& check) {
    std::erase_if(offers, [&](const auto& entry) {
      const Status passed = check(entry.first, entry.second);
      if (!passed) report(entry.first, entry.second.claims, reason, passed.error().message);
      return !passed;
    });
  }

  void declare(const std::string& name, const ClaimsByCluster& claims) {
    Offers offers;
    for (const auto& [cluster, its] : claims) {
      offers.emplace(cluster, combine(settings_.clusters[cluster], its, merged_.problems[cluster]));
    }
    const std::optional<model::Service> blank = blank_for(name, offers);
    if (!blank) return;
    sift(offers, Reason::kNotAllowed, [&](size_t /*cluster*/, const Offer& offer) {
      return admit(offer.endpoint, blank->pool->probes);
    });
    if (offers.empty()) return;
    model::Service service = service_of(*blank, offers);
    const Status sound = check(service);
    if (!sound) return declare_part(*blank, std::move(offers), sound.error());
    difference_.declare(std::move(service));
  }

  Status admit(const model::Endpoint& endpoint, const model::Probes& probes) {
    if (Status may = limits_.check_target(endpoint, probes); !may) return may;
    const size_t added = probes.size() * std::max<size_t>(endpoint.addresses.size(), 1);
    if (probes_ + added > limits_.most_probes) {
      return failure("in a fleet, the clusters can bring at most {} probes", limits_.most_probes);
    }
    probes_ += added;
    return {};
  }

  [[nodiscard]] Status check(const model::Service& service) const {
    const model::Service* served = before_->model->find_service(service.name);
    if (served != nullptr && same_settings(*served, service)) return {};
    FirstError first;
    model::check_pool(*service.pool, before_->model->regions, first);
    if (!first.status) return failure("its service: {}", first.status.error().message);
    return check_alias_loops(service, *before_);
  }

  // The endpoints that are being served stay, and each of the others is added if it fits.
  void declare_part(const model::Service& blank, Offers offers, const Error& of_whole) {
    const model::Service* served = before_->model->find_service(blank.name);
    Offers part;
    for (const auto& [cluster, offer] : offers) {
      if (served == nullptr) break;
      if (std::ranges::count(served->pool->as_declared(), offer.endpoint) > 0)
        part[cluster] = offer;
    }
    if (!part.empty() && !check(service_of(blank, part))) part.clear();
    for (const auto& [cluster, offer] : offers) {
      if (part.emplace(cluster, offer).second && !check(service_of(blank, part)))
        part.erase(cluster);
    }
    if (part.empty()) {
      // Such as when a strict rule's last endpoint is deleted. The other clients still need theirs.
      if (served != nullptr) difference_.declare(*served);
      return refuse(blank.name, of_whole);
    }
    sift(offers, Reason::kInvalid, [&](size_t cluster, const Offer& /*offer*/) {
      return part.contains(cluster) ? Status() : of_whole;
    });
    difference_.declare(service_of(blank, part));
  }

  void refuse(const std::string& name, const Error& error) {
    const bool stays = before_->model->find_service(name) != nullptr;
    for (const auto& [cluster, claims] : claims_.at(name)) {
      report(cluster, claims, Reason::kInvalid,
             error.message + (stays ? "; the service stays as it was" : ""), !stays);
    }
  }

  Status apply(model::ChangeSet changes) {
    Diagnostics found;
    auto next = query::apply_changes(*merged_.catalog, std::move(changes), found);
    if (!next) return secondary::first_error(found);
    Status looping;
    next->model->services.for_each_change(merged_.catalog->model->services,
                                          [&](const auto* /*was*/, const model::Service* is) {
                                            if (is != nullptr && looping)
                                              looping = check_alias_loops(*is, *next);
                                          });
    if (looping) merged_.catalog = std::move(next);
    return looping;
  }

  const Settings& settings_;
  const Limits& limits_;
  const std::shared_ptr<const query::Catalog> before_;
  model::Difference difference_;
  Merged merged_;
  std::map<std::string_view, ClaimsByCluster> claims_;  // By name.
  size_t probes_ = 0;
};

}  // namespace

Merged merge(std::shared_ptr<const query::Catalog> catalog, const Settings& settings,
             const Limits& limits, std::span<const Inventory* const> inventories) {
  Merger merger(std::move(catalog), settings, limits);
  for (size_t cluster = 0; cluster < inventories.size(); ++cluster) {
    merger.gather(cluster, *inventories[cluster]);
  }
  return std::move(merger).finish();
}

}  // namespace gslb::kubernetes
