#include "probes/reports.h"

#include <algorithm>
#include <filesystem>

#include "base/hash.h"
#include "base/text.h"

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

// The case of a name means nothing, nor does the order of different names (RFC 9110 §5.1, §5.3).
void add_headers(Fingerprint& print, std::vector<HttpHeader> headers) {
  for (HttpHeader& header : headers) header.name = to_lower(header.name);
  std::ranges::stable_sort(headers, {}, &HttpHeader::name);
  print.add(headers.size());
  for (const auto& [name, value] : headers) print.add(name, value);
}

void add_statuses(Fingerprint& print, std::vector<StatusRange> ranges) {
  std::ranges::sort(ranges, {}, &StatusRange::first);
  for (auto next = ranges.begin(); next != ranges.end();) {
    StatusRange run = *next++;
    for (; next != ranges.end() && next->first <= run.last + 1; ++next) {
      run.last = std::max(run.last, next->last);
    }
    print.add(run.first, run.last);
  }
}

std::string normal_path(const std::string& path) {
  std::filesystem::path normal;
  // ".." has to stay, since it may follow a symbolic link.
  for (const std::filesystem::path& part : std::filesystem::path(path)) {
    if (part != ".") normal /= part;
  }
  return normal;
}

void add_tls(Fingerprint& print, const TlsSettings& tls) {
  const auto& [verify, ca_file, cert_file, key_file] = tls;
  print.add(verify);
  if (verify) print.add(normal_path(ca_file));
  if (cert_file.empty()) return;
  print.add(normal_path(cert_file), normal_path(key_file.empty() ? cert_file : key_file));
}

}  // namespace

// The bindings stop compiling when a setting is added, so that none can be left out.
CheckId identify(const Check& check) {
  const auto& [type, port, host, method, path, headers, statuses, body, service, tls] =
      check.probe.request;
  const auto& [interval, recheck, timeout, fall, rise, cooldown, max_cooldown] = check.probe.timing;

  Fingerprint print;
  print.add(static_cast<uint64_t>(type), check.destination.host,
            check.destination.port != 0 ? check.destination.port : port);
  print.add(interval, recheck, timeout, fall, rise, cooldown, max_cooldown);
  if (type == ProbeType::kTcp) return print.value();

  // Beside a destination of its own, the port is only a part of the Host header.
  if (!host.empty()) print.add(host, port);
  add_headers(print, headers);
  if (tls) add_tls(print, *tls);
  if (type == ProbeType::kGrpc) {
    print.add(service);
  } else {
    print.add(method, path, body);
    add_statuses(print, statuses);
  }
  return print.value();
}

}  // namespace gslb
