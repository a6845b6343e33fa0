#pragma once

#include "codec/properties.h"
#include "parka/options.h"
#include "parka/runtime.h"
#include "write/settings.h"

namespace parka {

// What the options come to, whichever way they were spelt.
struct ResolvedOptions {
  WriteSettings settings;
  bool skips_data = true;
  Properties table;  // Entries of hoodie.properties: set on creation, and checked afterwards.
};

// Throws Error(kBadInput) for an unknown option, a bad value, or two options that disagree.
// An option that only tunes a JVM gets a notice.
ResolvedOptions ResolveOptions(const WriteOptions& options, Observer& observer);

}  // namespace parka
