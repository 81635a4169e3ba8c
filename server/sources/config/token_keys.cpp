#include "server/sources/config/token_keys.h"

#include "base/token_file.h"
#include "server/sources/config/limits.h"
#include "server/sources/config/values.h"

namespace gslb::config {
namespace {

constexpr size_t kShortestSafeToken = 16;

using TokenOwners = std::map<std::string, std::string>;  // By secret.

admin::Right read_rights(const YamlValue& value, bool has_names) {
  admin::Right rights = admin::Right::kNone;
  for (const YamlValue& item : value.some_items(limit::kShortList)) {
    const auto right =
        item.choice_among<admin::Right>(admin::kRightWords).value_or(admin::Right::kNone);
    if (has_names && overlap(right, admin::kRightsOverAll)) {
      item.error("this changes every name, so it cannot go with names; give it to another token");
    } else {
      rights = rights | right;
    }
  }
  return rights;
}

admin::Token read_one_token(const std::string& name, const YamlValue& value, CredentialFiles& files,
                            TokenOwners& owners) {
  YamlFields fields = value.fields();
  admin::Token token{{name}};
  for (const YamlValue& file : fields.required("file").some_items(limit::kShortList)) {
    std::optional<std::string> secret = read_token_secret(file, files);
    if (!secret) continue;
    const std::string& owner = owners.try_emplace(*secret, name).first->second;
    if (owner != name)
      file.error(fmt::format("this is the token of {}; each needs its own", owner));
    token.secrets.push_back(*std::move(secret));
  }

  const YamlValue names = fields["names"];
  for (const YamlValue& item : names.some_items(limit::kTokenNames)) {
    if (auto pattern = item.parse(model::NamePattern::parse)) {
      token.grant.names.push_back(*std::move(pattern));
    }
  }
  token.grant.can = read_rights(fields.required("can"), static_cast<bool>(names));
  if (token.grant.can == admin::Right::kRead) names.has_no_effect("on reads, which show all names");
  return token;
}

}  // namespace

std::optional<std::string> read_token_secret(const YamlValue& file, CredentialFiles& files) {
  const std::optional<std::string_view> secret = files.read(file);
  if (!secret) return std::nullopt;
  if (!is_token(*secret)) {
    file.error(fmt::format(
        "the file must hold one word of at most {} ASCII characters; make one with \"openssl rand "
        "-hex 32\"",
        kMaxTokenBytes));
    return std::nullopt;
  }
  if (secret->size() < kShortestSafeToken) {
    file.warning(fmt::format("a token of under {} characters can be guessed", kShortestSafeToken));
  }
  return std::string(*secret);
}

std::vector<admin::Token> read_tokens(const YamlValue& value, CredentialFiles& files) {
  std::vector<admin::Token> tokens;
  RepeatCheck repeats;
  TokenOwners owners;
  for (const YamlEntry& entry : value.entries(limit::kTokens)) {
    const std::optional<std::string> name = entry.key.parse(model::parse_identifier);
    admin::Token token = read_one_token(name.value_or(""), entry.value, files, owners);
    if (name && repeats.is_new(*name, entry.key)) tokens.push_back(std::move(token));
  }
  return tokens;
}

}  // namespace gslb::config
