#include "zones/dnssec/signing_key.h"

#include <ldns/ldns.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <new>

#include "base/owner.h"
#include "base/text.h"

namespace gslb::zones {
namespace {

using LdnsBuffer = Owner<ldns_buffer, ldns_buffer_free>;
using LdnsField = Owner<ldns_rdf, ldns_rdf_deep_free>;
using LdnsRecord = Owner<ldns_rr, ldns_rr_free>;

// The flags, protocol and algorithm, which come before the key itself.
constexpr size_t kDnskeyHeadSize = 4;

struct AlgorithmFacts {
  KeyAlgorithm algorithm;
  std::string_view mnemonic;
  size_t secret_size;  // Of the PrivateKey field; RSA has other fields instead.
  Duration cost;       // For RSA, with 2048 bits.
};

constexpr std::array<AlgorithmFacts, 6> kAlgorithms{{
    {KeyAlgorithm::kRsaSha256, "RSASHA256", 0, 800us},
    {KeyAlgorithm::kRsaSha512, "RSASHA512", 0, 800us},
    {KeyAlgorithm::kEcdsaP256, "ECDSAP256SHA256", 32, 50us},
    {KeyAlgorithm::kEcdsaP384, "ECDSAP384SHA384", 48, 1200us},
    {KeyAlgorithm::kEd25519, "ED25519", 32, 60us},
    {KeyAlgorithm::kEd448, "ED448", 57, 400us},
}};

const AlgorithmFacts* facts_of(KeyAlgorithm algorithm) {
  const auto* found = std::ranges::find(kAlgorithms, algorithm, &AlgorithmFacts::algorithm);
  return found == kAlgorithms.end() ? nullptr : found;
}

// In the order in which ldns insists on reading them.
std::vector<std::string_view> secret_fields(const AlgorithmFacts& facts) {
  if (facts.secret_size != 0) return {"PrivateKey"};
  return {"Modulus", "PublicExponent", "PrivateExponent", "Prime1",
          "Prime2",  "Exponent1",      "Exponent2",       "Coefficient"};
}

Bytes bytes_of(const ldns_rdf* field) { return {ldns_rdf_data(field), ldns_rdf_size(field)}; }

std::string owned_text(char* text) {
  if (text == nullptr) throw std::bad_alloc();
  return Owner<char, free>(text).get();
}

std::string field_text(ldns_rdf_type type, Bytes bytes) {
  const LdnsField field(ldns_rdf_new_frm_data(type, bytes.size(), bytes.data()));
  return owned_text(ldns_rdf2str(field.get()));
}

LdnsBuffer buffer_of(Bytes bytes) {
  LdnsBuffer buffer(ldns_buffer_new(bytes.size()));
  if (buffer == nullptr) throw std::bad_alloc();
  ldns_buffer_write(buffer.get(), bytes.data(), bytes.size());
  return buffer;
}

std::vector<uint8_t> rdata_of(const ldns_rr* record) {
  std::vector<uint8_t> rdata;
  for (size_t i = 0; i < ldns_rr_rd_count(record); ++i) {
    const Bytes field = bytes_of(ldns_rr_rdf(record, i));
    rdata.insert(rdata.end(), field.begin(), field.end());
  }
  return rdata;
}

std::string without_comments(std::string_view text) {
  std::string joined;
  for (const std::string_view line : split(text, '\n')) {
    joined.append(trim(line.substr(0, line.find(';')))).push_back(' ');
  }
  return std::string(trim(joined));
}

// ldns trusts what it decodes: a zero or oversized secret must not reach it.
bool is_plausible_secret(const std::string& base64, const AlgorithmFacts& facts) {
  constexpr size_t kLongestField = 1024;
  ldns_rdf* decoded = nullptr;
  if (base64.size() > kLongestField) return false;
  if (ldns_str2rdf_b64(&decoded, base64.c_str()) != LDNS_STATUS_OK) return false;
  const LdnsField field(decoded);
  const Bytes secret = bytes_of(decoded);
  return std::ranges::any_of(secret, [](uint8_t octet) { return octet != 0; }) &&
         (facts.secret_size == 0 || secret.size() <= facts.secret_size);
}

Result<std::shared_ptr<ldns_key>> read_secret(const KeyFields& fields,
                                              const AlgorithmFacts& facts) {
  std::string text = fmt::format("Private-key-format: v1.2\nAlgorithm: {} ({})\n",
                                 static_cast<int>(facts.algorithm), facts.mnemonic);
  for (const std::string_view name : secret_fields(facts)) {
    const auto field = fields.find(to_lower(name));
    if (field == fields.end()) return failure("the private key has no {} line", name);
    if (!is_plausible_secret(field->second, facts)) {
      return failure("the private key's {} line is damaged", name);
    }
    text += fmt::format("{}: {}\n", name, field->second);
  }
  const Owner<FILE, fclose> stream(fmemopen(text.data(), text.size(), "r"));
  ldns_key* key = nullptr;
  if (!stream || ldns_key_new_frm_fp(&key, stream.get()) != LDNS_STATUS_OK) {
    return failure("the private key is damaged");
  }
  return std::shared_ptr<ldns_key>(key, ldns_key_deep_free);
}

bool verifies_own_signature(const PublicKey& public_key, ldns_key* secret) {
  const LdnsBuffer message = buffer_of(public_key.rdata);
  const LdnsField signature(ldns_sign_public_buffer(message.get(), secret));
  if (!signature) return false;
  const LdnsBuffer encoded = buffer_of(bytes_of(signature.get()));
  const KeyAlgorithm algorithm = public_key.algorithm();
  if (algorithm == KeyAlgorithm::kEcdsaP256 || algorithm == KeyAlgorithm::kEcdsaP384) {
    ldns_buffer_clear(encoded.get());
    ldns_convert_ecdsa_rrsig_rdf2asn1(encoded.get(), signature.get());
  }
  const LdnsBuffer key = buffer_of(Bytes(public_key.rdata).subspan(kDnskeyHeadSize));
  return ldns_verify_rrsig_buffers(encoded.get(), message.get(), key.get(),
                                   static_cast<uint8_t>(algorithm)) == LDNS_STATUS_OK;
}

}  // namespace

std::string_view to_string(KeyAlgorithm algorithm) {
  const AlgorithmFacts* facts = facts_of(algorithm);
  return facts == nullptr ? "unsupported" : facts->mnemonic;
}

Result<PublicKey> PublicKey::parse(std::string_view text) {
  ldns_rr* parsed = nullptr;
  const ldns_status status =
      ldns_rr_new_frm_str(&parsed, without_comments(text).c_str(), kDefaultTtl, nullptr, nullptr);
  const LdnsRecord record(status == LDNS_STATUS_OK ? parsed : nullptr);
  if (!record || ldns_rr_get_type(parsed) != LDNS_RR_TYPE_DNSKEY || ldns_rr_rd_count(parsed) != 4) {
    return failure("the file does not hold one DNSKEY record");
  }
  PublicKey key{.owner = Name::folded(NameView(bytes_of(ldns_rr_owner(parsed)))),
                .ttl = ldns_rr_ttl(parsed),
                .rdata = rdata_of(parsed)};
  const bool is_zone_key = (WireReader(key.rdata).u16() & LDNS_KEY_ZONE_KEY) != 0;
  if (!is_zone_key || key.rdata[2] != LDNS_DNSSEC_KEYPROTO) {
    return failure("the key is not one for signing zones: its data must start 256 3 or 257 3");
  }
  return key;
}

uint16_t PublicKey::tag() const { return ldns_calc_keytag_raw(rdata.data(), rdata.size()); }

// RFC 4034 §5.1.
std::vector<uint8_t> PublicKey::ds_rdata() const {
  std::vector<uint8_t> digested(owner.wire().begin(), owner.wire().end());
  digested.insert(digested.end(), rdata.begin(), rdata.end());
  std::vector<uint8_t> ds(kDnskeyHeadSize + LDNS_SHA256_DIGEST_LENGTH);
  WireWriter(ds).numbers(tag(), static_cast<uint8_t>(algorithm()), uint8_t{LDNS_SHA256});
  ldns_sha256(digested.data(), digested.size(), &ds[kDnskeyHeadSize]);
  return ds;
}

std::string PublicKey::ds_text() const {
  const std::vector<uint8_t> ds = ds_rdata();
  return fmt::format("{} {} {} {}", tag(), ds[2], ds[3],
                     to_upper(field_text(LDNS_RDF_TYPE_HEX, Bytes(ds).subspan(kDnskeyHeadSize))));
}

std::string PublicKey::dnskey_line() const {
  return fmt::format("{} IN DNSKEY {} {} {} {}", owner.to_string(), WireReader(rdata).u16(),
                     rdata[2], rdata[3],
                     field_text(LDNS_RDF_TYPE_B64, Bytes(rdata).subspan(kDnskeyHeadSize)));
}

Result<std::shared_ptr<const SigningKey>> SigningKey::join(PublicKey public_key,
                                                           const KeyFields& private_fields) {
  const AlgorithmFacts* facts = facts_of(public_key.algorithm());
  if (facts == nullptr) {
    return failure(
        "algorithm {} is not supported; use ECDSA (13, 14), EdDSA (15, 16) or RSA with SHA-2 (8, "
        "10)",
        static_cast<int>(public_key.algorithm()));
  }
  const auto secret = read_secret(private_fields, *facts);
  if (!secret) return secret.error();
  if (!verifies_own_signature(public_key, secret->get())) {
    return failure("the private key does not match the public key beside it");
  }
  return std::make_shared<const SigningKey>(std::move(public_key), *secret);
}

std::shared_ptr<const SigningKey> SigningKey::generate(NameView zone, KeyAlgorithm algorithm,
                                                       uint32_t ttl) {
  constexpr uint16_t kRsaBits = 2048;
  ldns_key* made =
      ldns_key_new_frm_algorithm(static_cast<ldns_signing_algorithm>(algorithm), kRsaBits);
  CHECK(made != nullptr);
  std::shared_ptr<ldns_key> secret(made, ldns_key_deep_free);
  ldns_key_set_flags(made, LDNS_KEY_ZONE_KEY | LDNS_KEY_SEP_KEY);
  const LdnsRecord record(ldns_key2rr(made));
  CHECK(record != nullptr);
  return std::make_shared<const SigningKey>(
      PublicKey{Name::folded(zone), ttl, rdata_of(record.get())}, std::move(secret));
}

SigningKey::SigningKey(PublicKey public_key, std::shared_ptr<ldns_key> private_key)
    : public_(std::move(public_key)), private_(std::move(private_key)), tag_(public_.tag()) {}

std::shared_ptr<const SigningKey> SigningKey::revoked() const {
  PublicKey half = public_;
  half.rdata[1] |= LDNS_KEY_REVOKE_KEY;
  return std::make_shared<const SigningKey>(std::move(half), private_);
}

std::string SigningKey::private_lines() const {
  const std::string text = owned_text(ldns_key2str(private_.get()));
  return std::string(trim(std::string_view(text).substr(text.find("Algorithm:")))) + "\n";
}

std::vector<uint8_t> SigningKey::sign(Bytes message) const {
  const LdnsField signature(ldns_sign_public_buffer(buffer_of(message).get(), private_.get()));
  // The key has signed before, so nothing but memory can be lacking.
  if (signature == nullptr) throw std::bad_alloc();
  const Bytes bytes = bytes_of(signature.get());
  return {bytes.begin(), bytes.end()};
}

Duration SigningKey::cost() const {
  const AlgorithmFacts& facts = *facts_of(public_.algorithm());
  if (facts.secret_size != 0) return facts.cost;
  // RSA's work grows with the cube of the key's size.
  return from_seconds(to_seconds(facts.cost) * std::pow(public_.rdata.size() / 264.0, 3));
}

}  // namespace gslb::zones
