#include "server/guards/first_load.h"

#include <algorithm>

#include "server/guards/holding_back.h"
#include "server/guards/removals.h"
#include "server/sources/config/file_reader.h"

namespace gslb::guards {
namespace {

using config::Configuration;

// `loaded` is null if the files have errors.
std::optional<LastGood> find_copy(const std::string& path, const Configuration* loaded,
                                  Diagnostics& diagnostics) {
  const bool is_named = loaded != nullptr && loaded->settings.digests.contains("state_dir");
  for (const std::string& state_dir :
       is_named ? std::vector{loaded->settings.state_dir} : likely_state_dirs(path)) {
    Result<std::optional<LastGood>> copy = read_last_good(state_dir, path);
    if (copy && !*copy) continue;
    if (copy) return *std::move(copy);
    diagnostics.warning({}, copy.error().message);
    break;
  }
  return std::nullopt;
}

bool has_same_files(const Configuration& loaded, const LastGood& copy) {
  return std::ranges::equal(loaded.files->by_key, copy.files.by_key,
                            [](const auto& a, const auto& b) {
                              return a.first == b.first && a.second.digest == b.second.digest;
                            });
}

Result<Configuration> load_copy(const std::string& path, const LastGood& copy) {
  config::FileReader files{.stand_ins = copy.files.by_key, .is_all_stand_ins = true};
  Diagnostics diagnostics;
  auto loaded = config::load_configuration(path, files, diagnostics, nullptr, wall_now());
  if (loaded) return *std::move(loaded);
  return failure("the last good configuration no longer loads: {}", summarise_errors(diagnostics));
}

Objections objections_to(const Configuration& loaded, const Configuration& good,
                         const Refusals& refusals) {
  Objections objections = weigh_reload(good, loaded);
  if (!guards_over(good, loaded)) return objections;
  for (const auto& [key, file] : loaded.files->by_key) {
    const config::SourceFile* was = good.files->find(key);
    if (!refusals.contains(file.digest) || (was != nullptr && was->digest == file.digest)) continue;
    objections.push_back({"at the last reload, " + refusals.at(file.digest), key});
  }
  return objections;
}

bool wants_no_copy(const std::optional<config::GuardSettings>& guards) {
  return guards && !guards->last_good;
}

// Leaves in `first` what may be served of the files on disk, if anything.
void judge_against(const Configuration& good, const std::string& path, bool force,
                   FirstLoad& first) {
  Reasons held;
  while (first.configuration) {
    const Objections objections = objections_to(*first.configuration, good, first.refusals);
    if (objections.empty()) return;
    if (force) {
      first.overridden = messages_of(objections);
      return;
    }
    if (hold_back_objected(objections, *good.files, *first.configuration->files, held)) {
      first.configuration = load_holding_back(path, *good.files, nullptr, held, first.diagnostics);
      continue;
    }
    first.configuration.reset();
    for (const std::string& message : messages_of(objections)) {
      first.diagnostics.error({}, message + "; --force overrides that");
    }
  }
}

void fall_back_on(Configuration good, FirstLoad& first) {
  const auto files = std::make_shared<config::SourceFiles>(*good.files);
  files->why_last_good = summarise_errors(first.diagnostics);
  good.files = files;
  first.configuration = std::move(good);
}

}  // namespace

FirstLoad load_first(const std::string& path, StartOptions options) {
  FirstLoad first;
  std::optional<Configuration>& loaded = first.configuration;
  config::FileReader files;
  loaded = config::load_configuration(path, files, first.diagnostics, nullptr, wall_now());
  first.inputs = std::move(files.inputs);
  const std::optional<LastGood> copy =
      find_copy(path, loaded ? &*loaded : nullptr, first.diagnostics);
  first.has_copy = copy.has_value();
  if (wants_no_copy(files.guards)) return first;
  if (!copy) {
    // A predecessor may be serving what would be left out.
    if (loaded || !files.guards || options.is_taking_over) return first;
    loaded = load_holding_back(path, {}, nullptr, {}, first.diagnostics);
    return first;
  }
  first.refusals = copy->refusals;
  if (loaded && has_same_files(*loaded, *copy)) return first;

  if (!loaded) loaded = load_holding_back(path, copy->files, nullptr, {}, first.diagnostics);
  Result<Configuration> good = load_copy(path, *copy);
  if (!good) {
    first.diagnostics.warning({}, good.error().message);
    return first;
  }
  judge_against(*good, path, options.force, first);
  if (!loaded && !options.is_taking_over) fall_back_on(*std::move(good), first);
  return first;
}

Objections foresee_objections(const Configuration& loaded) {
  Diagnostics ignored;
  const std::optional<LastGood> copy = find_copy(loaded.settings.path, &loaded, ignored);
  if (!copy || has_same_files(loaded, *copy)) return {};
  const Result<Configuration> good = load_copy(loaded.settings.path, *copy);
  return good ? objections_to(loaded, *good, copy->refusals) : Objections();
}

}  // namespace gslb::guards
