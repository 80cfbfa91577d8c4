#include <string>
#include <vector>

#include "cli/framework/program.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  return allot::cli::run_program(allot::cli::commands_for(words), words);
}
