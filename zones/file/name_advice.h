#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "zones/file/tokenizer.h"
#include "zones/wire/record.h"

// Warnings about names that are valid, and that BIND reads as we do, but were plainly meant
// otherwise.
namespace gslb::zones {

// From how it was `written` under `origin`.
std::optional<std::string> doubt_about_spelling(std::string_view written, NameView origin,
                                                NameView zone);

// Of a record's line whose first word, and so its owner, looks like a class or a TTL.
std::optional<std::string> doubt_about_first_word(std::span<const Token> tokens, NameView zone);

// Of its owner, and of the first name in its data.
std::optional<std::string> doubt_about_names(const Record& record, NameView zone);

}  // namespace gslb::zones
