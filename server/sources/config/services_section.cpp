#include <unordered_map>

#include "server/model/difference.h"
#include "server/model/limits.h"
#include "server/sources/config/discovered.h"
#include "server/sources/config/included_files.h"
#include "server/sources/config/service_keys.h"
#include "server/sources/config/values.h"
#include "server/sources/config/zone_aliases.h"
#include "server/sources/kubernetes/settings.h"

namespace gslb::config {
namespace {

// Where each name was declared, in whichever file.
class Declarations {
 public:
  // False, with an error at `entry`, if the name has been declared before.
  bool is_new(const std::string& name, const YamlEntry& entry) {
    const auto [first, added] = origins_.try_emplace(name, entry.value.origin());
    if (added) return true;
    const SourceLocation& where = first->second.where;
    const bool same_file = where.file == entry.key.origin().where.file;
    entry.key.error(fmt::format("\"{}\" is given twice; the first is {}{}", name,
                                same_file ? "on line " : "at " + where.file + ":", where.line));
    return false;
  }

  [[nodiscard]] bool contains(const std::string& name) const { return origins_.contains(name); }
  [[nodiscard]] const Origin& of(const std::string& name) const { return origins_.at(name); }

 private:
  std::unordered_map<std::string, Origin> origins_;
};

// Turns the pools and services of all the files into a change of the model.
class ServicesReader {
 public:
  ServicesReader(Draft& draft, SourceFiles& files)
      : draft_(draft), files_(files), difference_(*draft.settings.model, kFileSource) {
    difference_.declare(draft.globals);
  }

  void read(YamlFields& root) {
    for (const YamlEntry& entry : root["pools"].entries(limit::kSharedPools)) read_pool(entry);
    const YamlValue services = root["services"];
    for (const YamlEntry& entry : services.entries(limit::kServices)) read_service(entry);
    if (services.is_map())
      files_.by_key[file_key(services.origin().where.file)].has_services = true;
  }

  void finish(const YamlValue& root) && {
    const std::set<std::string> unsound = check_references(root);
    model::ChangeSet changes = std::move(difference_).finish();
    std::erase_if(changes.services,
                  [&](const model::Service& one) { return unsound.contains(one.name); });
    std::erase_if(changes.pools,
                  [&](const model::Pool& one) { return unsound.contains("pool " + one.name); });

    Settings& settings = draft_.settings;
    if (!changes.empty()) {
      settings.model = displace_discovered(make_way_in(settings.model, changes), changes);
      for (const char* source : {kApiSource, kubernetes::kSource}) {
        settings.model = withdraw_if_moved(settings.model, changes, source);
      }
      const bool was_sound = draft_.is_sound(root);
      auto model = settings.model->apply(
          std::move(changes),
          [&](const std::string& label, const model::Problem& problem) { show(label, problem); });
      files_.did_not_fit = was_sound && !model;
      if (!model && draft_.is_sound(root)) root.error(model.error().message);
      settings.model = model ? *std::move(model) : model::Model::empty();
    }
    warn_of_unused();
    settings.service_origins.resize(settings.model->services.id_limit());
    for (const model::Service& service : settings.model->services) {
      settings.service_origins[service.id] =
          service.source == kFileSource ? services_.of(service.name) : Origin{{service.source}};
    }
  }

 private:
  // A use of a shared pool, which may be in a file that has not been read yet.
  struct Reference {
    std::string user;  // As in Pool::label().
    std::string pool;
    Origin origin;
    bool is_outermost = false;
  };

  void note_references(const std::string& user, const std::vector<WrittenPool::Reference>& uses) {
    for (const auto& [pool, origin] : uses) references_.push_back({user, pool, origin});
  }

  void show(std::string_view label, const model::Problem& problem) {
    constexpr std::string_view kPoolPrefix = "pool ";
    const bool is_pool = label.starts_with(kPoolPrefix);
    const std::string name(label.substr(is_pool ? kPoolPrefix.size() : 0));
    const Declarations& declared = is_pool ? pools_ : services_;
    if (!declared.contains(name)) return;
    Origin origin = declared.of(name);
    if (problem.part == model::Part::kPool && pool_keys_.contains(name))
      origin = pool_keys_.at(name);
    if (problem.severity == Severity::kError) {
      origin.error(draft_.diagnostics, problem.message);
    } else {
      origin.warning(draft_.diagnostics, problem.message);
    }
  }

  void read_pool(const YamlEntry& entry) {
    const auto name = entry.key.parse(model::parse_identifier);
    const size_t errors_before = entry.value.error_count();
    WrittenPool written = read_pool_keys(entry.value, name.value_or(""), draft_);
    const bool is_sound = entry.value.error_count() == errors_before;
    if (!name || !pools_.is_new(*name, entry) || !is_sound) return;
    const model::Pool& pool = written.pool;
    draft_.settings.pool_files.emplace(*name, pools_.of(*name).where.file);
    sound_pools_.emplace(
        *name, pool.all_down != model::AllDown::kOpen || pool.priority != model::Priority::kNormal);
    note_references(pool.label(), written.references);
    difference_.declare(std::move(written.pool));
  }

  void read_service(const YamlEntry& entry) {
    const auto name = entry.key.parse(model::parse_service_name);
    const size_t errors_before = entry.value.error_count();
    auto [service, reference, nested] = read_service_keys(entry.value, name.value_or(""), draft_);
    note_references(service.name, nested);
    const bool is_sound = entry.value.error_count() == errors_before;
    if (!name || !services_.is_new(*name, entry) || !has_place(service, entry.value) || !is_sound) {
      return;
    }
    if (reference) {
      references_.push_back({*name, service.pool_name, reference->origin, /*is_outermost=*/true});
      pool_keys_.emplace(*name, reference->origin);
    }
    difference_.declare(std::move(service));
  }

  // Whether the service can stand in one of the zones.
  [[nodiscard]] bool has_place(const model::Service& service, const YamlValue& value) const {
    const auto zone = draft_.enclosing_zone(service.name);
    if (!zone && draft_.zones_are_known) value.error(kOutsideEveryZone);
    return zone.has_value();
  }

  // Returns the labels of the services and pools that cannot have their pools.
  std::set<std::string> check_references(const YamlValue& root) {
    std::multimap<std::string, std::string> users;  // By the label of what they use.
    std::vector<std::string> lacking;
    std::set<std::string_view> outermost;
    for (const auto& [user, pool, origin, is_outermost] : references_) {
      users.emplace("pool " + pool, user);
      if (is_outermost) outermost.insert(pool);
      if (!sound_pools_.contains(pool)) lacking.push_back(user);
      if (!pools_.contains(pool)) report_unknown_pool(pool, origin);
    }
    for (const auto& [name, has_outer_keys] : sound_pools_) {
      if (outermost.contains(name) || !draft_.is_sound(root)) continue;
      if (!users.contains("pool " + name)) {
        unused_.push_back(name);
      } else if (has_outer_keys) {
        pools_.of(name).warning(draft_.diagnostics,
                                "all_down and priority have no effect in a nested pool");
      }
    }
    std::set<std::string> unsound;
    while (!lacking.empty()) {
      const auto [label, is_new] = unsound.insert(std::move(lacking.back()));
      lacking.pop_back();
      auto [user, end] = users.equal_range(*label);
      for (; is_new && user != end; ++user) lacking.push_back(user->second);
    }
    return unsound;
  }

  void warn_of_unused() const {
    if (unused_.empty()) return;
    std::set<std::string_view> used_by_api;
    for (const model::Service& service : before_->services) {
      if (service.source != kApiSource) continue;
      service.pool->for_each_level([&](const model::Pool& pool) {
        if (pool.is_shared) used_by_api.insert(pool.name);
      });
    }
    // A first load begins from the empty model, without the API's services.
    const bool api_is_unknown =
        before_->regions.empty() && (draft_.settings.admin || draft_.settings.fleet);
    const char* const warning =
        api_is_unknown ? "no service in the files uses it, so it is probed only if the API's do"
                       : "no service uses it, so it is not probed";
    for (const std::string& name : unused_) {
      if (!used_by_api.contains(name)) pools_.of(name).warning(draft_.diagnostics, warning);
    }
  }

  void report_unknown_pool(const std::string& name, const Origin& origin) const {
    std::vector<std::string_view> known;
    if (draft_.diagnostics.error_count() < Diagnostics::kMaxKept) {
      for (const auto& [other, has_outer_keys] : sound_pools_) known.push_back(other);
    }
    origin.error(draft_.diagnostics, describe_unknown_pool(name, known));
  }

  Draft& draft_;
  SourceFiles& files_;
  const std::shared_ptr<const model::Model> before_ = draft_.settings.model;
  model::Difference difference_;
  Declarations pools_;
  Declarations services_;
  // With whether each has keys that count only where a service names it.
  std::map<std::string, bool> sound_pools_;
  std::unordered_map<std::string, Origin> pool_keys_;  // By service.
  std::vector<Reference> references_;
  std::vector<std::string> unused_;  // By any of the files.
};

}  // namespace

void read_services_section(const YamlValue& root, YamlFields& fields, Draft& draft,
                           FileReader& files) {
  ServicesReader reader(draft, files.seen);
  reader.read(fields);
  for (const std::string& path :
       list_included_files(fields["include"], draft.settings.path, files)) {
    const std::string key = file_key(path);
    const auto stand_in = files.stand_ins.find(key);
    draft.credentials.begin_file(stand_in != files.stand_ins.end() ? stand_in->second.secrets
                                                                   : SecretTexts());
    files.read(path, SourceFile::Kind::kIncluded, draft.diagnostics,
               [&](const YamlValue& included) {
                 YamlFields its_fields = included.fields();
                 reader.read(its_fields);
               });
    SecretTexts secrets = draft.credentials.end_file();
    if (files.guards) files.seen.by_key[key].secrets = std::move(secrets);
  }
  std::move(reader).finish(root);
}

}  // namespace gslb::config
