#include "server/guards/holding_back.h"

#include <filesystem>
#include <span>

#include "base/some_of.h"
#include "base/text.h"
#include "server/sources/config/file_reader.h"
#include "server/sources/config/yaml_tree.h"

namespace gslb::guards {
namespace {

// Each is a whole load. After so many, the files still in doubt stay held back.
constexpr int kMostLoadsToMend = 8;
constexpr int kMostLoadsToReadmit = 24;

// Whether it is an included file that has changed or lost a secret, and that can be undone.
bool can_hold_back(const std::string& key, const config::SourceFiles& good,
                   const config::SourceFiles& seen) {
  const config::SourceFile* was = good.find(key);
  const config::SourceFile* is = seen.find(key);
  const config::SourceFile* either = is != nullptr ? is : was;
  if (either == nullptr || either->kind != config::SourceFile::Kind::kIncluded) return false;
  if (was == nullptr) return true;
  if (!was->text) return false;
  if (is != nullptr) return is->digest != was->digest || is->secrets.size() < was->secrets.size();
  // One that is still there has been dropped by the main file.
  std::error_code unknown;
  return !std::filesystem::exists(was->path, unknown);
}

// The file may not parse, so any word that looks like a name counts as one.
std::map<std::string, size_t> count_names_in(std::string_view text) {
  constexpr std::string_view kBetweenNames = " \t\r\n:,{}[]\"'";
  std::map<std::string, size_t> names;
  for (size_t end = 0, at = 0; (at = text.find_first_not_of(kBetweenNames, end)) != text.npos;) {
    end = text.find_first_of(kBetweenNames, at);
    std::string word = to_lower(text.substr(at, end - at));
    if (word.ends_with('.')) word.pop_back();
    if (word.find('.') != word.npos) ++names[word];
  }
  return names;
}

// An error may show in another file than the one that caused it, as when a team removes a pool that
// others use. So only a load can tell which changes are sound.
class HoldingBack {
 public:
  HoldingBack(const std::string& path, const config::SourceFiles& good,
              const config::Configuration* previous, Reasons held, config::Inputs* inputs)
      : path_(path), good_(good), previous_(previous), held_(std::move(held)), inputs_(inputs) {}

  std::optional<config::Configuration> load(Diagnostics& diagnostics) && {
    best_ = attempt(held_);
    diagnostics = best_.diagnostics;
    const bool is_guarded =
        best_.files.guards || previous_ == nullptr || previous_->settings.guards;
    if (!best_.configuration && !(is_guarded && mend())) return std::nullopt;
    diagnostics = best_.diagnostics;
    if (!held_.empty()) note_held();
    return std::move(best_.configuration);
  }

 private:
  struct Attempt {
    config::FileReader files;
    Diagnostics diagnostics;
    std::optional<config::Configuration> configuration;
  };

  [[nodiscard]] Attempt attempt(const Reasons& held) const {
    Attempt made;
    for (const auto& [key, reason] : held) {
      if (const config::SourceFile* was = good_.find(key)) {
        made.files.stand_ins.emplace(key, *was);
      } else {
        made.files.left_out.insert(key);
      }
    }
    made.configuration =
        config::load_configuration(path_, made.files, made.diagnostics, previous_, wall_now());
    if (inputs_ != nullptr) inputs_->merge(std::move(made.files.inputs));
    return made;
  }

  [[nodiscard]] std::set<std::string> list_suspects() const {
    std::set<std::string> suspects;
    for (const config::SourceFiles* files : {&good_, &best_.files.seen}) {
      for (const auto& [key, file] : files->by_key) {
        if (!held_.contains(key) && can_hold_back(key, good_, best_.files.seen))
          suspects.insert(key);
      }
    }
    return suspects;
  }

  // Holds back the changed files that have errors, or failing that all of them.
  bool mend() {
    std::set<std::string> suspects = list_suspects();
    std::vector<std::string> taken;
    for (int loads = 1; !best_.configuration; ++loads) {
      if (suspects.empty()) return false;
      Reasons blamed;
      for (const Diagnostic& entry : best_.diagnostics.entries()) {
        const std::string key = config::file_key(entry.where.file);
        if (entry.severity != Severity::kError || suspects.erase(key) == 0) continue;
        blamed[key] = summarise_errors(best_.diagnostics, key);
      }
      if (blamed.empty() || loads == kMostLoadsToMend) {
        const std::string errors = summarise_errors(best_.diagnostics);
        for (const std::string& key : std::exchange(suspects, {})) blamed[key] = errors;
      }
      for (const auto& [key, reason] : blamed) {
        taken.push_back(key);
        did_not_fit_[key] = best_.files.seen.did_not_fit;
      }
      held_.merge(blamed);
      best_ = attempt(held_);
    }
    readmit_halves(taken);
    return true;
  }

  // For files that are known to fail together.
  void readmit_halves(std::span<const std::string> keys) {
    if (keys.size() < 2) return;
    for (const auto half : {keys.first(keys.size() / 2), keys.subspan(keys.size() / 2)}) {
      if (loads_left_ == 0) return;
      --loads_left_;
      Reasons fewer = held_;
      for (const std::string& key : half) fewer.erase(key);
      Attempt made = attempt(fewer);
      if (made.configuration) {
        best_ = std::move(made);
        held_ = std::move(fewer);
        continue;
      }
      if (half.size() == 1) {
        held_[half.front()] = summarise_errors(made.diagnostics);
        did_not_fit_[half.front()] = made.files.seen.did_not_fit;
      }
      readmit_halves(half);
    }
  }

  void note_held() {
    const auto files = std::make_shared<config::SourceFiles>(*best_.configuration->files);
    for (const auto& [key, reason] : held_) {
      files->held_back[key] = fmt::format(
          "{} is held back, and {} is served: {}", key,
          good_.find(key) != nullptr ? "its last good version" : "nothing of it", reason);
      const Result<std::string> text = read_regular_file(key, config::kMaxYamlBytes);
      if (!text) continue;
      const config::SourceFile* was = good_.find(key);
      auto earlier = count_names_in(was != nullptr && was->text ? *was->text : "");
      for (const auto& [name, count] : count_names_in(*text)) {
        if (count > earlier[name]) files->held_names.emplace(name, key);
      }
      if (did_not_fit_[key]) files->clashes[config::digest_text(*text)] = reason;
    }
    best_.configuration->files = files;
  }

  const std::string& path_;
  const config::SourceFiles& good_;
  const config::Configuration* previous_;
  Reasons held_;
  std::map<std::string, bool> did_not_fit_;  // Whether that is why a file is among `held_`.
  config::Inputs* inputs_;
  Attempt best_;  // With `held_`.
  int loads_left_ = kMostLoadsToReadmit;
};

}  // namespace

std::optional<config::Configuration> load_holding_back(
    const std::string& path, const config::SourceFiles& good, const config::Configuration* previous,
    const Reasons& held, Diagnostics& diagnostics, config::Inputs* inputs) {
  return HoldingBack(path, good, previous, held, inputs).load(diagnostics);
}

bool hold_back_objected(const Objections& objections, const config::SourceFiles& good,
                        const config::SourceFiles& loaded, Reasons& held) {
  const size_t held_before = held.size();
  for (const Objection& one : objections) {
    if (can_hold_back(one.file, good, loaded)) held.emplace(one.file, one.message);
  }
  return held.size() > held_before;
}

std::string summarise_errors(const Diagnostics& diagnostics, const std::string& file) {
  std::vector<std::string> errors;
  for (const Diagnostic& entry : diagnostics.entries()) {
    if (entry.severity != Severity::kError) continue;
    if (file.empty() || config::file_key(entry.where.file) == file) {
      errors.push_back(entry.to_string());
    }
  }
  return some_of(errors);
}

}  // namespace gslb::guards
