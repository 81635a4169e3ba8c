#include "geo/atlas.h"

#include <malloc.h>

#include <algorithm>

#include "geo/atlas_compiler.h"
#include "geo/databases.h"

namespace gslb {
namespace {

AreaMatch find_area(const AtlasLayer& layer, Family family, AddressBits address) noexcept {
  const RangeTable::Match match = layer.tables[static_cast<size_t>(family)].find(address);
  if (match.value != kAreaOfInnerIpv4) [[likely]] {
    return {&layer.areas[match.value], static_cast<uint8_t>(match.scope)};
  }
  const Ipv4Carrier& carrier = *std::ranges::find_if(
      kIpv4Carriers, [&](const Ipv4Carrier& block) { return block.contains(address); });
  const AreaMatch inner = find_area(layer, Family::kIpv4, carrier.inner(address));
  return {inner.area, static_cast<uint8_t>(std::max(match.scope, carrier.length + inner.scope))};
}

Result<std::array<AtlasLayer, 2>> compile_layers(const AtlasSpec& spec) {
  const auto databases = GeoDatabases::open(spec.databases);
  if (!databases) return databases.error();
  AtlasCompiler compiler(spec);
  const bool by_distance_alone = spec.countries.empty() && spec.continents.empty();
  const Status walked =
      databases->walk([&](const LocatedBlock& block) { compiler.add(block); },
                      by_distance_alone ? PlaceDetail::kCoordinates : PlaceDetail::kAll);
  if (!walked) return walked.error();
  return compiler.finish();
}

}  // namespace

Result<std::shared_ptr<const Atlas>> Atlas::compile(AtlasSpec spec) {
  auto layers = compile_layers(spec);
  // Compiling takes several times the memory of the result, and malloc would keep it.
  malloc_trim(0);
  if (!layers) return layers.error();

  auto atlas = std::make_shared<Atlas>();
  atlas->spec_ = std::move(spec);
  atlas->nearest_ = std::move(layers->front());
  atlas->ranked_ = std::move(layers->back());
  return std::shared_ptr<const Atlas>(std::move(atlas));
}

AreaMatch Atlas::nearest(const IpAddress& address) const noexcept {
  return find_area(nearest_, address.family(), to_bits(address));
}

AreaMatch Atlas::ranked(const IpAddress& address) const noexcept {
  return find_area(ranked_, address.family(), to_bits(address));
}

}  // namespace gslb
