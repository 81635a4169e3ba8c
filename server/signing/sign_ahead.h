#pragma once

#include <memory>

#include "server/query/signatures.h"

namespace gslb::signing {

// Signs each signed zone's apex, and all at its steered names that is or may soon be served. It can
// take long, but reuses what is still good in `previous`, which may be of another catalog or null.
// Without a `table`, every address is taken to be up. Null if no zone is signed.
std::shared_ptr<const query::Signatures> sign_ahead(std::shared_ptr<const query::Catalog> catalog,
                                                    const steering::Table* table,
                                                    const query::Signatures* previous, Time now);

// Adds those of the table's answers that were not foreseen. Usually there are none, and it returns
// what it was given. It stops after about `allowance`, and leaves the rest to the workers.
std::shared_ptr<const query::Signatures> sign_unforeseen(
    std::shared_ptr<const query::Signatures> signatures, const steering::Table& table,
    Duration allowance);

}  // namespace gslb::signing
