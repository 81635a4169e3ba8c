#include "zones/key_files.h"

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

namespace gslb {
namespace {

constexpr size_t kMaxKeyFileSize = 65536;
constexpr mode_t kOwnerOnly = 0600;
// The first version that has dates.
constexpr std::string_view kFormatLine = "Private-key-format: v1.3\n";

struct DateField {
  std::string_view name;
  Time KeyTiming::*date;
};

constexpr std::array<DateField, 7> kDateFields{{{"Created", &KeyTiming::created},
                                                {"Publish", &KeyTiming::publish},
                                                {"Activate", &KeyTiming::activate},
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

Result<KeyFields> parse_key_fields(std::string_view text) {
  KeyFields fields;
  for (const std::string_view line : split(text, '\n')) {
    const size_t colon = line.find(':');
    if (colon != line.npos) fields[field_name(line)] = trim(line.substr(colon + 1));
  }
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

// Nothing after an error, or if the key has been deleted.
std::optional<StoredKey> read_stored_key(const std::string& stem, NameView zone, Time now,
                                         Diagnostics& diagnostics) {
  StoredKey stored{stem};
  const auto refuse = [&](const std::string& path, const Error& error) {
    diagnostics.error({path}, error.message);
    return std::nullopt;
  };
  const auto private_text = read_key_text(stored.private_path());
  if (!private_text) return refuse(stored.public_path(), private_text.error());
  const auto fields = parse_key_fields(*private_text);
  if (!fields) return refuse(stored.private_path(), fields.error());
  const auto timing = parse_timing(*fields);
  if (!timing) return refuse(stored.private_path(), timing.error());
  if (timing->remove <= now) return std::nullopt;

  const auto public_text = read_key_text(stored.public_path());
  if (!public_text) return refuse(stored.private_path(), public_text.error());
  auto public_key = PublicKey::parse(*public_text);
  if (!public_key) return refuse(stored.public_path(), public_key.error());
  if (public_key->owner.view() != zone) {
    return refuse(stored.public_path(), failure("this is a key of {}, not of {}",
                                                public_key->owner.to_string(), zone.to_string()));
  }
  const auto key = SigningKey::join(std::move(*public_key), *fields);
  if (!key) return refuse(stored.private_path(), key.error());
  warn_if_exposed(stored.private_path(), diagnostics);
  return StoredKey{stem, *key, *timing};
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

}  // namespace

std::string_view to_string(KeyState state) {
  return std::array{"unused", "standby", "active", "retired"}.at(static_cast<size_t>(state));
}

KeyState KeyTiming::state_at(Time now) const {
  // As in BIND, a key that is to be activated and has no date to be published is published at once.
  const bool is_published =
      publish == kNever ? activate != kNever : std::min(publish, activate) <= now;
  if (!is_published || remove <= now) return KeyState::kUnused;
  if (inactive <= now) return KeyState::kRetired;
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
  std::vector<StoredKey> keys;
  const auto found = stems_.find(to_lower(file_name_of(zone)));
  if (found == stems_.end()) return keys;
  for (const std::string& stem : found->second) {
    if (auto key = read_stored_key(stem, zone, now, diagnostics)) keys.push_back(std::move(*key));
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
  const std::string path = key.private_path();
  const auto text = read_key_text(path);
  if (!text) return text.error();
  struct stat about {};
  if (stat(path.c_str(), &about) != 0) return system_failure("cannot read " + path);

  std::string rewritten(kFormatLine);
  for (const std::string_view line : split(*text, '\n')) {
    const std::string name = field_name(line);
    const bool is_date = std::ranges::any_of(
        kDateFields, [&](const DateField& field) { return equal_ignoring_case(field.name, name); });
    if (is_date || name.empty() || name == "private-key-format") continue;
    rewritten.append(trim(line)).push_back('\n');
  }
  Status status =
      replace_file(path, rewritten + date_lines(key.timing), about.st_mode & ACCESSPERMS);
  return status ? hand_to_owner_of(about, path) : status;
}

}  // namespace gslb
