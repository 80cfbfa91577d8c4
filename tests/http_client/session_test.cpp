#include "http_client/session.hpp"

#include <cstdlib>
#include <fstream>
#include <thread>

#include <gmock/gmock.h>

#include "formats/scratch_folder.hpp"
#include "server/receiver.hpp"

namespace allot::http_client {
namespace {

using namespace std::chrono_literals;

class HttpSession : public testing::Test {
 protected:
  Receiver receiver;
  Session session;
  Request post{.method = "POST", .url = receiver.url(), .body = std::string{"a\0b", 3}};
};

TEST_F(HttpSession, SendsABodyAndTakesTheAnswer) {
  receiver.answer_with("yes");
  const Response response = session.fetch(post);
  EXPECT_EQ(response.failure, Failure::none);
  EXPECT_EQ(response.body, "yes");
  EXPECT_EQ(response.headers.at("content-length"), "3");
  EXPECT_EQ(receiver.requests().at(0).body, post.body);
}

TEST_F(HttpSession, FollowsNoRedirect) {
  receiver.status = 307;
  EXPECT_EQ(session.fetch(post).status, 307);
  EXPECT_EQ(receiver.count(), 1);
}

TEST_F(HttpSession, SpeaksOnlyHttp) {
  const ScratchFolder folder;
  std::ofstream{folder / "file"} << "text";
  const Response response = session.fetch({.url = "file://" + folder / "file"});
  EXPECT_EQ(response.failure, Failure::other);
  EXPECT_EQ(response.body, "");
}

TEST_F(HttpSession, CutsOffAnAnswerWithNoEnd) {
  receiver.never_ends_its_answer = true;
  const Response response = session.fetch(post);
  EXPECT_EQ(response.failure, Failure::too_large);
  EXPECT_EQ(response.status, 200);
}

TEST_F(HttpSession, GivesUpInTimeAndSaysThatItWasSent) {
  receiver.status = Receiver::no_answer;
  post.timeout = 500ms;
  const Response response = session.fetch(post);
  EXPECT_EQ(response.failure, Failure::unreachable);
  EXPECT_TRUE(response.was_sent);
}

TEST_F(HttpSession, StopsWaitingWhenAsked) {
  receiver.status = Receiver::no_answer;
  Response response;
  {
    const std::jthread asker{[&](const std::stop_token& stop) { response = session.fetch(post, stop); }};
    while (receiver.count() == 0) std::this_thread::sleep_for(1ms);
  }
  EXPECT_EQ(response.failure, Failure::other);
}

TEST_F(HttpSession, KeepsPlainHttpFromAProxyUnlessTold) {
  const Receiver proxy;
  ::unsetenv("no_proxy");
  ::unsetenv("NO_PROXY");
  post.proxy = "http://" + proxy.host();
  session.fetch(post);
  EXPECT_EQ(proxy.count(), 0);
  post.proxy_use = ProxyUse::always;
  session.fetch(post);
  EXPECT_EQ(proxy.count(), 1);
  EXPECT_EQ(receiver.count(), 1);
}

TEST_F(HttpSession, CarriesNothingOverToTheNextRequest) {
  Request first = post;
  first.headers = {"Authorization: Bearer secret"};
  first.may_repeat = post.may_repeat = true;
  session.fetch(first);
  session.fetch(post);
  EXPECT_TRUE(receiver.requests().at(0).headers.contains("Authorization"));
  EXPECT_FALSE(receiver.requests().at(1).headers.contains("Authorization"));
}

}  // namespace
}  // namespace allot::http_client
