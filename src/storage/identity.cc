#include "storage/identity.h"

#include <dlfcn.h>

#include "base/fail.h"

namespace parka {

const IdentitySdks& LoadIdentitySdks() {
  static const IdentitySdks* const kSdks = [] {
    void* const library = dlopen("libparka-identity.so", RTLD_LAZY);
    const void* const sdks = library != nullptr ? dlsym(library, "parka_identity_sdks") : nullptr;
    if (sdks == nullptr)
      Fail(ErrorKind::kUnsupported, "cannot look for credentials of AWS or Azure: {}", dlerror());
    return static_cast<const IdentitySdks*>(sdks);
  }();
  return *kSdks;
}

}  // namespace parka
