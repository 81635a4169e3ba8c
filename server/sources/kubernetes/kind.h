#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace gslb::kubernetes {

enum class Kind : uint8_t { kService, kIngress, kGateway, kRoute };

inline constexpr std::array kKinds{Kind::kService, Kind::kIngress, Kind::kGateway, Kind::kRoute};

template <typename T>
struct ByKind {
  T& operator[](Kind kind) { return values[static_cast<size_t>(kind)]; }
  constexpr const T& operator[](Kind kind) const { return values[static_cast<size_t>(kind)]; }

  std::array<T, kKinds.size()> values{};

  bool operator==(const ByKind&) const = default;
};

// As the API has them.
struct KindNames {
  std::string_view kind;
  std::string_view resource;
  std::string_view group_path;
};

inline constexpr ByKind<KindNames> kNames{{{
    {"Service", "services", "/api/v1"},
    {"Ingress", "ingresses", "/apis/networking.k8s.io/v1"},
    {"Gateway", "gateways", "/apis/gateway.networking.k8s.io/v1"},
    {"HTTPRoute", "httproutes", "/apis/gateway.networking.k8s.io/v1"},
}}};

}  // namespace gslb::kubernetes
