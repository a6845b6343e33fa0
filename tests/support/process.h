#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "support/paths.h"

namespace parka::test {

struct Finished {
  int status;  // As a shell gives it: 128 plus the number of a signal.
  std::string out;
  std::string err;
};

class Process {
 public:
  explicit Process(std::vector<std::string> command, const std::string& input = "");

  void Kill() const;
  Finished Wait() const;

 private:
  TempFolder streams_;
  pid_t id_ = 0;
};

std::vector<std::string> ParkaCommand(std::vector<std::string> arguments);
Finished RunParka(std::vector<std::string> arguments, const std::string& input = "");

// Returns standard output, and throws if the command fails.
std::string Parka(std::vector<std::string> arguments, const std::string& input = "");

}  // namespace parka::test
