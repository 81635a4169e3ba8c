#pragma once

#include <vector>

#include "server/model/model.h"
#include "server/query/hinted_bindings.h"
#include "server/steering/route.h"

// The answers that a service can give, for signing them before they are asked for.
namespace gslb::signing {

// Each endpoint's, whether it is up or not, and the fallback. Without a `route`, every address is
// taken to be up.
std::vector<steering::SteeredAnswer> present_answers(const model::Service& service,
                                                     const steering::Route* route, Family family);

// What the endpoint's answer becomes when one of its addresses fails or recovers, or all do.
std::vector<steering::SteeredAnswer> next_answers(const model::Service& service,
                                                  const steering::SteeredAnswer& present,
                                                  Family family);

// The pairs that can meet in the address hints of one HTTPS set. Past about a thousand, only those
// of the same endpoint.
std::vector<query::AnswerPair> hint_pairs(const model::Service& service,
                                          std::span<const steering::SteeredAnswer> ipv4,
                                          std::span<const steering::SteeredAnswer> ipv6);

// Whether the functions above give all that it can ever answer, even without a route.
bool has_few_answers(const model::Service& service);

}  // namespace gslb::signing
