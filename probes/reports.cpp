#include "probes/reports.h"

#include "base/hash.h"

namespace gslb {
namespace {

class Fingerprint {
 public:
  template <typename... Parts>
  void add(const Parts&... parts) {
    ((value_ = mix(value_ + 1) ^ bits_of(parts)), ...);
  }
  [[nodiscard]] uint64_t value() const { return mix(value_); }

 private:
  static uint64_t bits_of(uint64_t number) { return number; }
  static uint64_t bits_of(Duration duration) { return duration.count(); }
  static uint64_t bits_of(std::string_view text) { return stable_hash(text); }

  uint64_t value_ = 0;
};

}  // namespace

// The bindings stop compiling when a setting is added, so that none can be left out.
CheckId identify(const Check& check) {
  const auto& [type, port, host, method, path, headers, statuses, body, service, tls] =
      check.probe.request;
  const auto& [interval, recheck, timeout, fall, rise, cooldown, max_cooldown] = check.probe.timing;

  Fingerprint print;
  print.add(check.destination.host, check.destination.port);
  print.add(interval, recheck, timeout, fall, rise, cooldown, max_cooldown);
  print.add(static_cast<uint64_t>(type), port, host, method, path, body, service);
  print.add(headers.size(), statuses.size(), tls.has_value());
  for (const auto& [name, value] : headers) print.add(name, value);
  for (const auto& [first, last] : statuses) print.add(first, last);
  if (tls) {
    const auto& [verify, ca_file, cert_file, key_file] = *tls;
    print.add(verify, ca_file, cert_file, key_file);
  }
  return print.value();
}

}  // namespace gslb
