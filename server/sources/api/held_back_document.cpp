#include "server/sources/api/held_back_document.h"

#include "server/store/stored_form.h"

namespace gslb::api {

struct StoredHeldBack {
  std::string kind;
  std::string name;
  std::string body;  // Empty if no version is served.
  std::string ramp;
  store::RevisionNumber revision = 0;
};

}  // namespace gslb::api

namespace gslb::store {
GSLB_STORED_FIELDS(api::StoredHeldBack, kind, name, body, ramp, revision);
}  // namespace gslb::store

namespace gslb::api {

std::string write_held_back(const HeldObjects& held) {
  std::vector<StoredHeldBack> stored;
  for (const auto& [key, one] : held) {
    const store::Object served = one.served ? *one.served : store::Object();
    stored.push_back({std::string(to_string(key.kind)), key.name, served.content.body,
                      served.content.ramp, served.revision});
  }
  return store::StoredForm::keeping_times().encode_document(kHeldBackDocument, stored);
}

Result<HeldObjects> read_held_back(std::string_view text) {
  const auto stored =
      store::StoredForm::keeping_times().decode_document<std::vector<StoredHeldBack>>(
          kHeldBackDocument, text);
  if (!stored) return stored.error();
  HeldObjects held;
  for (const StoredHeldBack& one : *stored) {
    const std::optional<store::ObjectKind> kind = store::parse_object_kind(one.kind);
    if (!kind) return failure("\"{}\" is no kind of object", one.kind);
    const store::Object object{{*kind, one.name}, {one.body, one.ramp}, one.revision};
    held[object].served = one.body.empty() ? nullptr : std::make_shared<store::Object>(object);
  }
  return held;
}

}  // namespace gslb::api
