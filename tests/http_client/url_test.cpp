#include "http_client/url.hpp"

#include <gmock/gmock.h>

#include "model/errors.hpp"

namespace allot::http_client {
namespace {

TEST(PercentEscapes, KeepTextInsideItsSegmentOrValue) {
  EXPECT_EQ(percent_encoded("a-1.b/c d+e&f=%é"), "a-1.b%2Fc%20d%2Be%26f%3D%25%C3%A9");
  EXPECT_EQ(percent_encoded(".."), "%2E%2E");
}

TEST(PercentEscapes, GiveEveryByteBack) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  for (const Plus plus : {Plus::itself, Plus::space}) EXPECT_EQ(percent_decoded(percent_encoded(bytes), plus), bytes);
}

TEST(PercentEscapes, ThatAreCutShortAreRefused) {
  for (const char* text : {"%", "50%", "%4", "a%4", "%zz", "%41%"}) {
    EXPECT_THROW(percent_decoded(text, Plus::itself), BadInput) << text;
  }
}

TEST(AUrl, MayHoldWhatReceiversOfWebhooksLeaveUnescaped) {
  EXPECT_THAT(parse_url("https://ada:a^b@[::1]:8443/{x}?to[]=a|b"),
              testing::FieldsAre("https", "[::1]", "8443", "/{x}"));
}

}  // namespace
}  // namespace allot::http_client
