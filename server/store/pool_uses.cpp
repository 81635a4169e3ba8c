#include "server/store/pool_uses.h"

#include "base/text.h"
#include "server/store/stored_form.h"

namespace gslb::store {

std::vector<ObjectKey> pools_used_by(const Object& object) {
  std::vector<ObjectKey> pools;
  const auto note = [&](const nlohmann::json& keys) {
    const auto name = keys.find("pool");
    if (name == keys.end() || name->is_null()) return;
    const std::string text = name->is_string() ? name->get<std::string>() : name->dump();
    pools.push_back({ObjectKind::kPool, to_lower(trim(text))});
  };
  nlohmann::json keys = StoredForm::object_in(object.content.body);
  note(keys);
  // One endpoint may stand without a list.
  const nlohmann::json& endpoints = keys["endpoints"];
  note(endpoints);
  if (endpoints.is_array()) std::ranges::for_each(endpoints, note);
  return pools;
}

}  // namespace gslb::store
