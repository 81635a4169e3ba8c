#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "zones/wire/name.h"

struct ldns_struct_key;

namespace gslb::zones {

// Those that RFC 8624 §3.1 still allows a signer.
enum class KeyAlgorithm : uint8_t {
  kRsaSha256 = 8,
  kRsaSha512 = 10,
  kEcdsaP256 = 13,
  kEcdsaP384 = 14,
  kEd25519 = 15,
  kEd448 = 16,
};

// The mnemonic, such as "ECDSAP256SHA256".
std::string_view to_string(KeyAlgorithm algorithm);

// A DNSKEY record (RFC 4034 §2).
struct PublicKey {
  static constexpr uint32_t kDefaultTtl = 3600;

  // From a BIND ".key" file.
  static Result<PublicKey> parse(std::string_view text);

  [[nodiscard]] KeyAlgorithm algorithm() const { return KeyAlgorithm{rdata[3]}; }
  [[nodiscard]] uint16_t tag() const;
  // Whether it has the SEP flag, which marks the keys that the parent's DS records point to.
  [[nodiscard]] bool is_entry_point() const { return (rdata[1] & 0x01) != 0; }
  [[nodiscard]] bool is_revoked() const { return (rdata[1] & 0x80) != 0; }

  // The data of its DS record, with a SHA-256 digest.
  [[nodiscard]] std::vector<uint8_t> ds_rdata() const;
  [[nodiscard]] std::string ds_text() const;
  // Each a record as in a zone file, without a TTL or a line end.
  [[nodiscard]] std::string ds_line() const { return owner.to_string() + " IN DS " + ds_text(); }
  [[nodiscard]] std::string dnskey_line() const;

  Name owner;  // Folded.
  uint32_t ttl = kDefaultTtl;
  std::vector<uint8_t> rdata;
};

// The "Name: value" lines of a BIND ".private" file, by their names in lower case.
using KeyFields = std::map<std::string, std::string, std::less<>>;

// A key pair. Immutable, and any number of threads may sign with it at once.
class SigningKey {
 public:
  // Fails unless the two halves belong together. No message repeats any of the private one.
  static Result<std::shared_ptr<const SigningKey>> join(PublicKey public_key,
                                                        const KeyFields& private_fields);
  // An entry point, fit to be a zone's only key.
  static std::shared_ptr<const SigningKey> generate(NameView zone, KeyAlgorithm algorithm,
                                                    uint32_t ttl);

  SigningKey(PublicKey public_key, std::shared_ptr<ldns_struct_key> private_key);

  [[nodiscard]] const PublicKey& public_key() const { return public_; }
  [[nodiscard]] uint16_t tag() const { return tag_; }
  // The same key with the REVOKE flag (RFC 5011 §3), and so with another tag.
  [[nodiscard]] std::shared_ptr<const SigningKey> revoked() const;
  // The lines of a ".private" file that hold the algorithm and the secret.
  [[nodiscard]] std::string private_lines() const;

  [[nodiscard]] std::vector<uint8_t> sign(Bytes message) const;
  // About how long that takes.
  [[nodiscard]] Duration cost() const;

 private:
  PublicKey public_;
  std::shared_ptr<ldns_struct_key> private_;
  uint16_t tag_;
};

using SigningKeys = std::vector<std::shared_ptr<const SigningKey>>;

}  // namespace gslb::zones
