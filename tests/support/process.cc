#include "support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

namespace parka::test {

Process::Process(std::vector<std::string> command, const std::string& input) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, streams_.Write("in", input).c_str(),
                                   O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, streams_.Write("out", "").c_str(),
                                   O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, streams_.Write("err", "").c_str(),
                                   O_WRONLY, 0);
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  const int error = posix_spawnp(&id_, command[0].c_str(), &files, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::runtime_error("cannot start " + command[0]);
}

void Process::Kill() const { kill(id_, SIGKILL); }

Finished Process::Wait() const {
  int status = 0;
  waitpid(id_, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          ReadText(streams_ / "out"), ReadText(streams_ / "err")};
}

std::vector<std::string> ParkaCommand(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), BinaryFolder() / "parka");
  return arguments;
}

Finished RunParka(std::vector<std::string> arguments, const std::string& input) {
  return Process(ParkaCommand(std::move(arguments)), input).Wait();
}

std::string Parka(std::vector<std::string> arguments, const std::string& input) {
  const Finished result = RunParka(std::move(arguments), input);
  if (result.status != 0)
    throw std::runtime_error("parka exited with " + std::to_string(result.status) + ": " +
                             result.err);
  return result.out;
}

}  // namespace parka::test
