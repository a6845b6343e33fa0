#pragma once

#include <optional>
#include <string>

#include "services/context.h"

namespace parka {

// These throw Error(kBadInput), changing nothing, if the files that they need have been cleaned or
// a savepoint stands in the way. See Table for what they do.

ServiceResults Rollback(const ServiceContext& context, const std::optional<std::string>& instant);
ServiceResults Restore(const ServiceContext& context, const std::string& time);

ServiceResults CreateSavepoint(const ServiceContext& context,
                               const std::optional<std::string>& instant,
                               const std::string& comment);
ServiceResults DeleteSavepoint(const ServiceContext& context, const std::string& instant);

}  // namespace parka
