#include <algorithm>

#include "base/base64.h"
#include "base/text.h"
#include "server/sources/config/sections.h"
#include "server/sources/config/values.h"

namespace gslb::config {
namespace {

constexpr size_t kMaxTsigKeys = 1000;
constexpr size_t kMinTsigSecretSize = 16;
constexpr size_t kMaxTsigSecretSize = 1024;

Result<zones::TsigAlgorithm> parse_tsig_algorithm(std::string_view text) {
  const std::string name = model::fold_name(text);
  if (name == "hmac-sha256") return zones::TsigAlgorithm::kHmacSha256;
  if (name == "hmac-sha512") return zones::TsigAlgorithm::kHmacSha512;
  return failure("the algorithm must be hmac-sha256 or hmac-sha512{}",
                 name.starts_with("hmac-md5")
                     ? "; HMAC-MD5 is cert-manager's default, so set its tsigAlgorithm: HMACSHA256"
                     : "");
}

Result<zones::Name> parse_tsig_key_name(std::string_view text) {
  Result<zones::Name> name = zones::Name::parse(text);
  if (name) return zones::Name::folded(*name);
  return name;
}

// The words of a file in the syntax of named.conf, without its punctuation and comments.
std::vector<std::string_view> key_file_words(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    size_t end = std::min(text.find_first_of(" \t\r\n{};\""), text.size());
    if (text.starts_with('#') || text.starts_with("//")) {
      end = text.find('\n');
    } else if (text.starts_with("/*")) {
      end = std::min(text.find("*/"), text.size()) + 2;
    } else if (text.starts_with('"')) {
      end = std::min(text.find('"', 1), text.size());
      words.push_back(text.substr(1, end++ - 1));
    } else if (end > 0) {
      words.push_back(text.substr(0, end));
    }
    text.remove_prefix(std::clamp<size_t>(end, 1, text.size()));
  }
  return words;
}

// What a file says of a key: the secret alone, or all that tsig-keygen writes.
struct TsigKeyFile {
  std::string_view name;
  std::string_view algorithm;
  std::string_view secret;
};

Result<TsigKeyFile> parse_tsig_key_file(std::string_view text) {
  if (text.find('{') == std::string_view::npos) return TsigKeyFile{.secret = text};
  const std::vector<std::string_view> words = key_file_words(text);
  TsigKeyFile file;
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    const std::string word = to_lower(words[i]);
    if (word == "key") file.name = words[i + 1];
    if (word == "algorithm") file.algorithm = words[i + 1];
    if (word == "secret") file.secret = words[i + 1];
  }
  if (words.size() == 6 && !file.name.empty() && !file.algorithm.empty()) return file;
  return failure("the file must hold a secret in base64, or one key as tsig-keygen writes it");
}

Result<std::string> decode_tsig_secret(std::string_view text) {
  std::optional<std::string> secret = parse_base64(text);
  if (!secret || secret->size() < kMinTsigSecretSize || secret->size() > kMaxTsigSecretSize) {
    return failure("the secret must be {} to {} bytes, in base64; tsig-keygen makes one",
                   kMinTsigSecretSize, kMaxTsigSecretSize);
  }
  return *std::move(secret);
}

Status take_tsig_key_file(std::string_view text, bool has_algorithm, zones::TsigKey& key) {
  const Result<TsigKeyFile> file = parse_tsig_key_file(text);
  if (!file) return file.error();
  if (!file->name.empty()) {
    const Result<zones::Name> name = parse_tsig_key_name(file->name);
    if (!name || name->view() != key.name.view()) {
      return failure("the key in the file has another name, which its clients would send");
    }
    const Result<zones::TsigAlgorithm> algorithm = parse_tsig_algorithm(file->algorithm);
    if (!algorithm) return algorithm.error();
    if (has_algorithm && *algorithm != key.algorithm) {
      return failure("the key in the file is for {}", file->algorithm);
    }
    key.algorithm = *algorithm;
  }
  Result<std::string> secret = decode_tsig_secret(file->secret);
  if (!secret) return secret.error();
  key.secret = *std::move(secret);
  return {};
}

}  // namespace

zones::SharedTsigKey Draft::tsig_key_named(const YamlValue& value) const {
  const auto name = value.parse(parse_tsig_key_name);
  if (!name) return nullptr;
  for (const zones::SharedTsigKey& key : settings.tsig_keys) {
    if (key->name.view() == name->view()) return key;
  }
  value.error(fmt::format("tsig_keys has no key \"{}\"", model::fold_name(name->to_string())));
  return nullptr;
}

void read_tsig_section(YamlFields& root, Draft& draft) {
  RepeatCheck repeats;
  for (const YamlEntry& entry : root["tsig_keys"].entries(kMaxTsigKeys)) {
    const auto name = entry.key.parse(parse_tsig_key_name);
    YamlFields fields = entry.value.fields();
    const auto algorithm = fields["algorithm"].parse(parse_tsig_algorithm);
    const YamlValue file = fields.required("secret_file");
    const auto text = draft.credentials.read(file);
    if (!name || !repeats.is_new(name->to_string(), entry.key)) continue;

    zones::TsigKey key{.name = *name};
    key.algorithm = algorithm.value_or(key.algorithm);
    const Status taken = text ? take_tsig_key_file(*text, algorithm.has_value(), key) : Status();
    if (!taken) file.error(taken.error().message);
    draft.settings.tsig_keys.push_back(std::make_shared<zones::TsigKey>(std::move(key)));
  }
}

}  // namespace gslb::config
