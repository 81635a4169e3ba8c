#pragma once

#include <array>
#include <cstdint>

#include "server/steering/load_controller.h"

namespace gslb::steering {

// What one answer moves: a client subnet or, without ECS, a whole resolver of any size.
enum class ClientKind : uint8_t { kSubnet, kResolver };
inline constexpr std::array kClientKinds{ClientKind::kSubnet, ClientKind::kResolver};

template <typename T>
struct ByClientKind {
  T subnets{};
  T resolvers{};

  T& operator[](ClientKind kind) { return kind == ClientKind::kSubnet ? subnets : resolvers; }
  const T& operator[](ClientKind kind) const {
    return kind == ClientKind::kSubnet ? subnets : resolvers;
  }

  bool operator==(const ByClientKind&) const = default;
};

// Which clients of one kind a region takes, by where its hash puts them between 0 and 1.
struct Door {
  AdmitByPriority admit{1, 1, 1};  // Those below this.
  // Those between these two as well, since a lump lies there.
  AdmitByPriority kept_from{};
  AdmitByPriority kept_to{};
  double guests = 1;    // One that another region has turned away must also be below this.
  bool spreads = true;  // Whether its clients may be spread while it is out.

  bool operator==(const Door&) const = default;
};

}  // namespace gslb::steering
