#pragma once

#include <string>

#include "storage/identity.h"
#include "storage/settings.h"

namespace parka {

// From the options, the environment, or the AWS SDK's chain, which renews them before they expire.
// Throws Error(kIo) if there are none.
AwsKeys FindAwsKeys(const StoreSettings& settings);

// An entry of the current profile in ~/.aws/config. Empty if it has none.
std::string AwsProfileValue(const std::string& name);

}  // namespace parka
