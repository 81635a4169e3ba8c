#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "server/admin/message.h"

namespace gslb::admin {

enum class Operation : uint8_t {
  kPage,
  kLiveness,
  kReadiness,
  kMetrics,
  kStatus,
  kExplain,
  kWhatIf,
  kHistory,
  kCountries,
  kToken,
  kListDrains,
  kAddDrain,
  kLiftDrains,
  kLiftDrain,
  kListForceUps,
  kAddForceUp,
  kLiftForceUps,
  kFailBack,
  kPushLoad,
  kPushCheck,
  kReload,
  kListObjects,
  kGetObject,
  kPutObject,
  kDeleteObject,
  kSetWeights,
  kChangeObjects,
  kListRevisions,
  kGetRevision,
  kRollBack,
  kAddSamples,
  kGetLatencyMap,
  kOfferLatencyMap,
  kLatencyReport,
};

// Each lane has its own room for requests in progress, so that none can crowd out another.
enum class Lane : uint8_t { kAtOnce, kRead, kStudy, kWrite, kDrain, kChange, kLatency };
inline constexpr std::array<int, 7> kLaneRoom{0, 208, 16, 64, 128, 128, 32};

struct Route {
  std::string_view method;
  std::string_view path;  // As in OpenAPI.
  Operation operation;
  Right needs;  // Any one of them. Its handler checks the names.
  Lane lane;
  std::array<std::string_view, 5> parameters{};  // Of the query.
  Right also_needs = Right::kOpen;
};

// docs/openapi.yaml describes the same ones.
std::span<const Route> api_routes();

struct RouteMatch {
  const Route* route = nullptr;
  std::string variable;  // Several are joined by slashes.
  Reply refusal;         // When there is no route.
};

// HEAD counts as GET, and the files of the status page as the page.
RouteMatch match_route(const Request& request);

// A misspelt parameter must not be ignored: without it a request often means something wider.
Status check_parameters(const Route& route, const Request& request);

}  // namespace gslb::admin
