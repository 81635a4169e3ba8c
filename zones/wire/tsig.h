#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "zones/wire/name.h"
#include "zones/wire/wire.h"

// Transaction signatures (RFC 8945). Times are by the wall clock.
namespace gslb::zones {

enum class TsigAlgorithm : uint8_t { kHmacSha256, kHmacSha512 };

struct TsigKey {
  Name name;  // Folded.
  TsigAlgorithm algorithm = TsigAlgorithm::kHmacSha256;
  std::string secret;
};

using SharedTsigKey = std::shared_ptr<const TsigKey>;
using TsigKeys = std::vector<SharedTsigKey>;

enum class TsigVerdict : uint8_t {
  kSound,
  kMalformed,
  kUnsigned,
  kBadKey,
  kBadSignature,
  kBadTime,
  kBadTruncation,
};
inline constexpr std::array<std::string_view, 7> kTsigVerdictNames{
    "sound", "malformed", "unsigned", "bad_key", "bad_signature", "bad_time", "bad_truncation"};

// How far a signer's clock may be from ours, however much more it asks for.
inline constexpr std::chrono::seconds kTsigFudge{300};

// One request and its replies, each of whose signatures covers the one before. A client signs and
// then verifies each reply; a server accepts and then signs each.
class TsigSession {
 public:
  explicit TsigSession(SharedTsigKey key);
  // Whatever the verdict, sign() then writes the record that the reply should have, if any.
  static TsigSession accept(const TsigKeys& keys, Bytes request, Time now);

  // Appends the record to the first `size` bytes of `buffer`, which has room for overhead() more,
  // and returns the new size.
  size_t sign(std::span<uint8_t> buffer, size_t size, Time now);
  void sign(std::vector<uint8_t>& message, Time now);
  [[nodiscard]] size_t overhead() const;

  // Of the next reply. The server's own complaint is a verdict too, and any failure is final. After
  // the first reply, 99 in a row may be unsigned (§5.3.1), so ask is_settled() after the last.
  TsigVerdict verify(Bytes reply, Time now);
  // Whether a signature has covered every reply so far.
  [[nodiscard]] bool is_settled() const { return verdict_ == TsigVerdict::kSound && skipped_ == 0; }

  [[nodiscard]] TsigVerdict verdict() const { return verdict_; }
  // Null after a request whose key is unknown.
  [[nodiscard]] const SharedTsigKey& key() const { return key_; }
  // The last signature made or accepted. That of a request tells it from any other.
  [[nodiscard]] const std::string& mac() const { return mac_; }

 private:
  struct Fields;

  TsigSession() = default;
  static TsigVerdict read_fields(Bytes message, Fields& fields);
  [[nodiscard]] Fields fields_to_send(Time now) const;
  [[nodiscard]] std::string mac_of(Bytes header, Bytes body, const Fields& fields) const;
  TsigVerdict check(Bytes message, const Fields& fields, Time now);

  SharedTsigKey key_;
  Name key_name_;
  Name algorithm_;
  TsigVerdict verdict_ = TsigVerdict::kSound;
  std::string mac_;
  size_t signatures_ = 0;
  uint64_t request_time_ = 0;
  int skipped_ = 0;
  std::string skipped_bytes_;
};

}  // namespace gslb::zones
