#pragma once

#include <memory>

#include "parka/runtime.h"

namespace parka {

// Prints notices to standard error. With `shows_progress` it also draws a bar there, once the work
// has taken long enough to wonder about, and erases it when it is destroyed.
std::shared_ptr<Observer> ConsoleObserver(bool shows_progress);

}  // namespace parka
