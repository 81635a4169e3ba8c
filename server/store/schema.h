#pragma once

#include <span>

#include "server/store/sqlite.h"

namespace gslb::store {

// Scripts, of which the first makes version 1 of the schema from nothing, the second makes version
// 2 from that, and so on.
using Migrations = std::span<const char* const>;

Migrations store_migrations();

// Brings the database to the last version, wholly or not at all. It fails `sql`, and changes
// nothing, if the database is a later release's or another program's.
void migrate(SqlConnection& sql, Migrations migrations);

}  // namespace gslb::store
