#include "cli/framework/program.hpp"

#include <gmock/gmock.h>

#include "cli/invocation.hpp"

namespace allot::cli {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Program : public testing::Test {
 protected:
  Invocation run(const std::vector<std::string>& words) {
    const auto keep = [this](const Arguments& arguments) {
      static_cast<void>(arguments.duration("wait"));
      given = arguments;
      return 7;
    };
    const Option wait{"wait", "DURATION", "How long"};
    const std::vector<Command> commands{
        {.name = "submit",
         .summary = "Submit a job",
         .options = {{.name = "gpus", .value = "N", .required = true}, {.name = "after", .repeats = true}, wait},
         .flags = {{"follow", "Stay", 'f'}},
         .trailing = Trailing{"What to run"},
         .run = keep},
        {.name = "policy apply", .positionals = {{.name = "FILE", .repeats = true}}, .options = {wait}, .run = keep},
        {.name = "break", .hidden = true, .run = [](const Arguments&) -> int {
           throw std::runtime_error{"a\x1b\nb"};
         }}};
    return invoke(words, commands);
  }

  std::string mistake(const std::vector<std::string>& words) {
    const Invocation done = run(words);
    EXPECT_EQ(done.status, 2);
    EXPECT_EQ(done.out, "");
    return done.err;
  }

  std::optional<Arguments> given;
};

TEST_F(Program, GivesACommandItsArgumentsAndTakesItsStatus) {
  EXPECT_EQ(
      run({"submit", "--gpus", "-1", "--after=[1,2]", "--after", "3", "-f", "--wait", "1h", "--", "a", "--help", "--"})
          .status,
      7);
  EXPECT_EQ(given->integer("gpus", -1, 1), -1);
  EXPECT_THAT(given->all("after"), ElementsAre("[1,2]", "3"));
  EXPECT_TRUE(given->has("follow"));
  EXPECT_EQ(given->duration("wait"), 1h);
  EXPECT_THAT(given->trailing(), ElementsAre("a", "--help", "--"));
}

TEST_F(Program, TakesPositionalsOnBothSidesOfAFlag) {
  EXPECT_EQ(run({"policy", "apply", "-", "--wait", "1", "-5", "--", "--odd"}).status, 7);
  EXPECT_THAT(given->all("FILE"), ElementsAre("-", "-5", "--odd"));
}

TEST_F(Program, TakesACommandsNameOrBracketsAsAPositional) {
  EXPECT_EQ(run({"policy", "apply", "policy", "apply", "submit", "help", "[a,b]"}).status, 7);
  EXPECT_THAT(given->all("FILE"), ElementsAre("policy", "apply", "submit", "help", "[a,b]"));
}

TEST_F(Program, LosesNoFlagThatComesBeforeTheCommandsName) {
  EXPECT_THAT(mistake({"policy", "--wait=1h", "apply", "p"}), HasSubstr("'policy apply' must come first"));
  EXPECT_THAT(invoke({"bill", "--json", "correct"}).err, HasSubstr("'bill correct' must come first"));
  EXPECT_FALSE(given);
}

TEST_F(Program, SuggestsTheNearestCommandOrFlag) {
  EXPECT_EQ(mistake({"sumbit"}), "allot: unknown command 'sumbit'; did you mean 'submit'?\n");
  EXPECT_THAT(mistake({"policy", "aply"}), HasSubstr("did you mean 'apply'?"));
  EXPECT_THAT(mistake({"--versoin"}), HasSubstr("did you mean '--version'?"));
  EXPECT_EQ(mistake({"submit", "--gpu=1", "--", "a"}),
            "allot: unknown flag '--gpu' for allot submit; did you mean '--gpus'?\n");
}

TEST_F(Program, NamesWhatIsMissingOrTooMuch) {
  EXPECT_EQ(mistake({"submit", "--", "a"}),
            "allot: --gpus is missing\nusage: allot submit --gpus N [FLAGS] -- COMMAND...\n");
  EXPECT_THAT(mistake({"submit", "--gpus"}), HasSubstr("--gpus needs a value"));
  EXPECT_THAT(mistake({"submit", "--gpus", "--wait", "1h", "--", "a"}), HasSubstr("--gpus needs a value"));
  EXPECT_THAT(mistake({"submit", "--gpus", "1", "--gpus", "2", "--", "a"}), HasSubstr("--gpus: given twice"));
  EXPECT_THAT(mistake({"submit", "--gpus", "1"}), HasSubstr("the command to run is missing"));
  EXPECT_THAT(mistake({"submit", "--gpus", "1", "python", "-u"}), HasSubstr("'python'; put -- before the command"));
  EXPECT_THAT(mistake({"policy", "apply"}), HasSubstr("FILE is missing"));
  EXPECT_THAT(mistake({"policy", "apply", "p", "--wait", "soon"}),
              StartsWith("allot: --wait: 'soon' is not a duration"));
  EXPECT_THAT(mistake({"policy"}), HasSubstr("usage: allot policy COMMAND [FLAGS]\n\nCommands:\n  apply"));
  EXPECT_THAT(mistake({}), HasSubstr("usage: allot COMMAND"));
}

TEST_F(Program, ExitsWithOneForAnyOtherFailure) {
  const Invocation done = run({"break"});
  EXPECT_EQ(done.status, 1);
  EXPECT_EQ(done.err, "allot: a\\x1b\nb\n");
}

TEST_F(Program, HelpsWithoutRunningAnything) {
  EXPECT_THAT(run({"--help"}).out, testing::AllOf(HasSubstr("Submit a job"), Not(HasSubstr("break"))));
  EXPECT_THAT(run({"submit", "--help"}).out, testing::ContainsRegex("--wait DURATION +How long"));
  EXPECT_EQ(run({"help", "submit"}).out, run({"submit", "-h"}).out);
  EXPECT_THAT(run({"--version"}).out, testing::MatchesRegex("allot [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  EXPECT_FALSE(given);
}

TEST(Help, SumsUpAResearchersCommandsFirstAndNamesTheRest) {
  const std::string help = invoke({"--help"}).out;
  EXPECT_THAT(help, testing::ContainsRegex("FLAGS]\n\nFor running jobs:\n  submit +Put a job"));
  EXPECT_THAT(help, HasSubstr("For administrators:\n  init  serve  "));
  const std::string in_full = invoke({"--help-all"}).out;
  for (const Command& command : all_commands()) {
    const std::string word = command.first_word();
    EXPECT_EQ(testing::Value(help, testing::ContainsRegex("  " + word + "[ \n]")), !command.hidden) << word;
    EXPECT_EQ(testing::Value(in_full, testing::ContainsRegex("\n  " + word + " +[A-Z]")), !command.hidden) << word;
  }
}

TEST(Commands, EachCanReadItsFlags) {
  for (const Command& command : all_commands()) {
    const std::size_t space = command.name.find(' ');
    std::vector<std::string> words{command.name.substr(0, space), "--help"};
    if (space != std::string::npos) words.insert(words.begin() + 1, command.name.substr(space + 1));
    EXPECT_THAT(invoke(words).out, HasSubstr("usage: allot " + command.name));
  }
}

}  // namespace
}  // namespace allot::cli
