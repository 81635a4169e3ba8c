#include "zones/dnssec/key_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "base/byte_order_mark.h"
#include "base/file.h"
#include "base/regular_file.h"
#include "base/text.h"
#include "zones/dnssec/key_succession.h"

namespace gslb::zones {
namespace {

constexpr size_t kMaxKeyFileSize = 65536;
constexpr mode_t kOwnerOnly = 0600;
// The first version that has dates.
constexpr std::string_view kFormatLine = "Private-key-format: v1.3\n";

struct DateField {
  std::string_view name;
  Time KeyTiming::*date;
};

constexpr std::array<DateField, 8> kDateFields{{{"Created", &KeyTiming::created},
                                                {"Publish", &KeyTiming::publish},
                                                {"Activate", &KeyTiming::activate},
                                                {"Revoke", &KeyTiming::revoke},
                                                {"Inactive", &KeyTiming::inactive},
                                                {"Delete", &KeyTiming::remove},
                                                {"SyncPublish", &KeyTiming::sync_publish},
                                                {"SyncDelete", &KeyTiming::sync_remove}}};

// As BIND spells a zone in a file's name.
std::string file_name_of(NameView zone) {
  if (zone.is_root()) return ".";
  std::string spelled;
  for (; !zone.is_root(); zone = zone.parent()) {
    for (const uint8_t octet : zone.labels_before(zone.parent().size()).subspan(1)) {
      const bool is_plain = std::isalnum(octet) != 0 || octet == '-' || octet == '_';
      spelled += is_plain ? std::string(1, to_lower(static_cast<char>(octet)))
                          : fmt::format("%{:02X}", octet);
    }
    spelled += '.';
  }
  return spelled;
}

Result<std::string> read_key_text(const std::string& path) {
  // A pipe of this name would block the read.
  if (const auto file = open_regular_file(path, kMaxKeyFileSize); !file) return file.error();
  Result<std::string> text = read_file(path, kMaxKeyFileSize);
  if (!text) return text;
  *text = std::string(without_byte_order_mark(*text));
  std::ranges::replace(*text, '\r', '\n');
  if (text->find('\0') != std::string::npos) {
    return failure("{} is not plain text; save it as ASCII or UTF-8", path);
  }
  return text;
}

std::string field_name(std::string_view line) {
  return to_lower(trim(line.substr(0, line.find(':'))));
}

KeyFields fields_of(std::string_view text) {
  KeyFields fields;
  for (const std::string_view line : split(text, '\n')) {
    const size_t colon = line.find(':');
    if (colon != line.npos) fields[field_name(line)] = trim(line.substr(colon + 1));
  }
  return fields;
}

Result<KeyFields> parse_key_fields(std::string_view text) {
  KeyFields fields = fields_of(text);
  const auto format = fields.find("private-key-format");
  if (format == fields.end() || !to_lower(format->second).starts_with("v1.")) {
    return failure("this is not a private key in BIND's format, which starts with \"{}\"",
                   trim(kFormatLine));
  }
  return fields;
}

// YYYYMMDDHHMMSS, in UTC.
Result<Time> parse_key_date(std::string_view text) {
  if (text.size() != 14 || !parse_unsigned(text)) return Error{};
  return parse_rfc3339(fmt::format("{}-{}-{}T{}:{}:{}Z", text.substr(0, 4), text.substr(4, 2),
                                   text.substr(6, 2), text.substr(8, 2), text.substr(10, 2),
                                   text.substr(12)));
}

Result<KeyTiming> parse_timing(const KeyFields& fields) {
  KeyTiming timing;
  for (const auto& [name, date] : kDateFields) {
    const auto field = fields.find(to_lower(name));
    if (field == fields.end()) continue;
    const Result<Time> parsed = parse_key_date(field->second);
    if (!parsed) return failure("the {} date must be written YYYYMMDDHHMMSS, in UTC", name);
    timing.*date = *parsed;
  }
  // The format before v1.3, which ldns and PowerDNS still write, has no dates: such a key is in
  // use.
  if (std::min({timing.created, timing.publish, timing.activate}) == kNever)
    timing.activate = Time();
  return timing;
}

std::string date_lines(const KeyTiming& timing) {
  std::string lines;
  for (const auto& [name, date] : kDateFields) {
    if (timing.*date == kNever) continue;
    std::string digits = format_rfc3339(timing.*date);
    std::erase_if(digits, [](char c) { return std::isdigit(c) == 0; });
    lines += fmt::format("{}: {}\n", name, digits.substr(0, 14));
  }
  return lines;
}

void warn_if_exposed(const std::string& path, Diagnostics& diagnostics) {
  struct stat about {};
  if (stat(path.c_str(), &about) == 0 && (about.st_mode & S_IROTH) != 0) {
    diagnostics.warning({path}, "every user may read this private key; give it mode 0600");
  }
}

// Reads the files of one key. Each step is false after an error, which it has reported.
class KeyReader {
 public:
  KeyReader(const std::string& stem, Time now, Diagnostics& diagnostics)
      : stored_{stem}, now_(now), diagnostics_(diagnostics) {}

  // Nothing after an error, or if a policy has done with the key.
  std::optional<StoredKey> read(NameView zone) {
    if (!read_state()) return std::nullopt;
    const std::optional<PolicyState>& policy = stored_.policy;
    if (policy && policy->is_leaving && !policy->is_published) return std::nullopt;
    if (!read_private()) return std::nullopt;
    if (policy) follow(*policy);
    if (!read_public(zone)) return std::nullopt;
    if (stored_.key->public_key().is_revoked()) {
      stored_.timing.revoke = std::min(stored_.timing.revoke, now_);
    }
    return stored_;
  }

 private:
  bool refuse(const std::string& path, const Error& error) {
    // A deleted key is of use only as a last resort, so its files need not be sound.
    if (stored_.timing.remove > now_) diagnostics_.error({path}, error.message);
    return false;
  }

  bool read_state() {
    const std::string path = stored_.state_path();
    if (std::error_code error; !exists(std::filesystem::symlink_status(path, error))) return true;
    const auto text = read_key_text(path);
    if (!text) return refuse(stored_.public_path(), text.error());
    state_fields_ = fields_of(*text);
    const auto policy = PolicyState::parse(state_fields_);
    if (!policy) return refuse(path, policy.error());
    stored_.policy = *policy;
    return true;
  }

  bool read_private() {
    const auto text = read_key_text(stored_.private_path());
    if (!text) return refuse(stored_.public_path(), text.error());
    auto fields = parse_key_fields(*text);
    if (!fields) return refuse(stored_.private_path(), fields.error());
    const auto timing = parse_timing(*fields);
    if (!timing) return refuse(stored_.private_path(), timing.error());
    private_fields_ = std::move(*fields);
    stored_.timing = *timing;
    return true;
  }

  bool read_public(NameView zone) {
    const auto text = read_key_text(stored_.public_path());
    if (!text) return refuse(stored_.private_path(), text.error());
    auto half = PublicKey::parse(*text);
    if (!half) return refuse(stored_.public_path(), half.error());
    if (half->owner.view() != zone) {
      return refuse(stored_.public_path(), failure("this is a key of {}, not of {}",
                                                   half->owner.to_string(), zone.to_string()));
    }
    const auto key = SigningKey::join(std::move(*half), private_fields_);
    if (!key) return refuse(stored_.private_path(), key.error());
    stored_.key = *key;
    return true;
  }

  // As in BIND, states override every date but Revoke.
  void follow(const PolicyState& policy) {
    const KeyTiming forecast = stored_.timing;
    if (forecast.inactive != state_date("retired") || forecast.remove != state_date("removed")) {
      diagnostics_.warning({stored_.private_path()},
                           "the Inactive and Delete dates here have no effect, since the key's "
                           ".state file decides; retire it with: gslbctl dnssec activate");
    }
    KeyTiming& timing =
        stored_.timing = {.created = std::min(forecast.created, now_), .revoke = forecast.revoke};
    if (!policy.is_published) return;
    timing.publish = std::min(forecast.published_at(), now_);
    const bool is_working =
        policy.is_for_data ? policy.signs_data : policy.has_cds || !policy.is_leaving;
    if (is_working || policy.is_leaving) timing.activate = std::min(forecast.activate, now_);
    if (!is_working && policy.is_leaving) timing.inactive = std::min(forecast.inactive, now_);
  }

  [[nodiscard]] Time state_date(std::string_view name) const {
    const auto field = state_fields_.find(name);
    if (field == state_fields_.end()) return kNever;
    const Result<Time> date = parse_key_date(field->second.substr(0, field->second.find(' ')));
    return date ? *date : kNever;
  }

  StoredKey stored_;
  Time now_;
  Diagnostics& diagnostics_;
  KeyFields state_fields_;
  KeyFields private_fields_;
};

// dnssec-revoke writes a key's files anew under its new tag, and leaves the old ones beside them.
void drop_unrevoked_copies(std::vector<StoredKey>& keys) {
  std::set<std::vector<uint8_t>> revoked;
  for (const StoredKey& stored : keys) {
    if (stored.key->public_key().is_revoked()) revoked.insert(stored.key->public_key().rdata);
  }
  std::erase_if(keys, [&](const StoredKey& stored) {
    return !stored.key->public_key().is_revoked() &&
           revoked.contains(stored.key->revoked()->public_key().rdata);
  });
}

// What root writes goes to the owner of `model`, who is the one that has to read it.
Status hand_to_owner_of(const struct stat& model, const std::string& path) {
  if (geteuid() != 0 || lchown(path.c_str(), model.st_uid, model.st_gid) == 0) return {};
  return system_failure("cannot change the owner of " + path);
}

Status create_key_file(const std::string& path, std::string_view text, const struct stat& folder) {
  const FileDescriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kOwnerOnly));
  if (!file) return system_failure("cannot create " + path);
  const bool is_written = write_all(file, text) && fsync(file.get()) == 0;
  Status status =
      is_written ? hand_to_owner_of(folder, path) : system_failure("cannot write " + path);
  if (!status) unlink(path.c_str());
  return status;
}

// Gives the file `head`, those of its lines whose field `keeps` accepts, and `tail`.
Status rewrite_key_file(const std::string& path, std::string_view head,
                        bool (*keeps)(std::string_view field), std::string_view tail) {
  const auto text = read_key_text(path);
  if (!text) return text.error();
  struct stat about {};
  if (stat(path.c_str(), &about) != 0) return system_failure("cannot read " + path);

  std::string rewritten(head);
  for (const std::string_view line : split(*text, '\n')) {
    if (keeps(field_name(line))) rewritten.append(trim(line)).push_back('\n');
  }
  Status status = replace_file(path, rewritten.append(tail), about.st_mode & ACCESSPERMS);
  return status ? hand_to_owner_of(about, path) : status;
}

}  // namespace

std::string_view to_string(KeyState state) {
  return std::array{"unused", "standby", "active", "retired"}.at(static_cast<size_t>(state));
}

Time KeyTiming::published_at() const {
  // As in BIND, a key that is to be activated and has no date to be published is published at once.
  return publish == kNever && activate != kNever ? Time() : std::min(publish, activate);
}

KeyState KeyTiming::state_at(Time now) const {
  if (now < published_at() || remove <= now) return KeyState::kUnused;
  if (std::min(inactive, revoke) <= now) return KeyState::kRetired;
  return activate <= now ? KeyState::kActive : KeyState::kStandby;
}

Result<KeyFolder> KeyFolder::list(const std::string& path) {
  KeyFolder folder;
  std::error_code error;
  for (std::filesystem::directory_iterator at(path, error), end; !error && at != end;
       at.increment(error)) {
    std::filesystem::path file = at->path();
    const std::string name = to_lower(file.filename().string());
    const size_t zone_end = name.find(".+");
    if (!name.starts_with('k') || zone_end == name.npos) continue;
    if (file.extension() != ".key" && file.extension() != ".private") continue;
    folder.stems_[name.substr(1, zone_end)].insert(file.replace_extension());
  }
  if (error) return failure("cannot read the folder {}: {}", path, error.message());
  return folder;
}

std::vector<StoredKey> KeyFolder::read(NameView zone, Time now, Diagnostics& diagnostics) const {
  const auto found = stems_.find(to_lower(file_name_of(zone)));
  if (found == stems_.end()) return {};
  std::vector<StoredKey> all;
  for (const std::string& stem : found->second) {
    if (auto key = KeyReader(stem, now, diagnostics).read(zone)) all.push_back(std::move(*key));
  }
  drop_unrevoked_copies(all);

  std::vector<StoredKey> keys;
  for (const StoredKey& key : all) {
    const bool is_held = key.timing.activate <= now && timing_in_force(key, all).remove > now;
    if (key.timing.remove <= now && !is_held) continue;
    warn_if_exposed(key.private_path(), diagnostics);
    keys.push_back(key);
  }
  return keys;
}

Result<StoredKey> store_new_key(const std::string& folder, std::shared_ptr<const SigningKey> key,
                                const KeyTiming& timing) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) return failure("cannot make the folder {}: {}", folder, error.message());
  struct stat about {};
  if (stat(folder.c_str(), &about) != 0) return system_failure("cannot read " + folder);

  const PublicKey& half = key->public_key();
  const std::string name = fmt::format("K{}+{:03}+{:05}", file_name_of(half.owner),
                                       static_cast<int>(half.algorithm()), key->tag());
  std::string record = half.dnskey_line() + "\n";
  record.insert(record.find(' '), fmt::format(" {}", half.ttl));
  const std::string secret = std::string(kFormatLine) + key->private_lines() + date_lines(timing);

  StoredKey stored{fs::path(folder) / name, std::move(key), timing};
  if (const Status status = create_key_file(stored.private_path(), secret, about); !status) {
    return status.error();
  }
  if (const Status status = create_key_file(stored.public_path(), record, about); !status) {
    unlink(stored.private_path().c_str());
    return status.error();
  }
  return stored;
}

Status store_timing(const StoredKey& key) {
  const auto is_kept = [](std::string_view name) {
    return !name.empty() && name != "private-key-format" &&
           std::ranges::none_of(kDateFields, [&](const DateField& field) {
             return equal_ignoring_case(field.name, name);
           });
  };
  Status status =
      rewrite_key_file(key.private_path(), kFormatLine, is_kept, date_lines(key.timing));
  if (!status || !key.policy) return status;
  // Emptied and not removed, so that copying the folder over another nameserver's is enough.
  const auto is_constant = [](std::string_view name) {
    return name == "algorithm" || name == "length" || name == "ksk" || name == "zsk";
  };
  return rewrite_key_file(key.state_path(), "; The dates in the .private file decide.\n",
                          is_constant, "");
}

}  // namespace gslb::zones
