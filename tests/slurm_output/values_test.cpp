#include "slurm_output/values.hpp"

#include <gmock/gmock.h>

#include "model/refusal.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Bytes mebibyte = Bytes{1} << 20;

TEST(SlurmNodes, AreExpandedInTheOrderWritten) {
  EXPECT_THAT(expand_nodes("n[1-3,07],gpu[1-2]-[a]"), ElementsAre("n1", "n2", "n3", "n07", "gpu1-a", "gpu2-a"));
  EXPECT_THAT(expand_nodes("r[1-2]n[09-10]"), ElementsAre("r1n09", "r1n10", "r2n09", "r2n10"));
  EXPECT_THAT(expand_nodes("b,a"), ElementsAre("b", "a"));
  for (const char* none : {"", "(null)", "None assigned"}) EXPECT_THAT(expand_nodes(none), IsEmpty());
}

TEST(SlurmNodes, AreBoundedAndChecked) {
  EXPECT_EQ(expand_nodes("n[1-3],m", 4).size(), 4);
  for (const char* text : {"n[1-4],m", "n[0-999999999]", "a[1-3]b[1-2]"}) {
    EXPECT_THAT(refusal_of([&] { return expand_nodes(text, 4); }), HasSubstr("more than 4 nodes")) << text;
  }
  for (const char* text : {"n[1-3", "n1]", "n[[1]]", "n[]", "n[3-1]", "n[1-2-3]", "n[a-c]", "n1 n2"}) {
    EXPECT_NE(refusal_of([&] { return expand_nodes(text); }), "accepted") << text;
  }
}

TEST(SlurmNodes, AreCompressedWithTheirZeros) {
  const auto again = [](std::string_view text) { return compress_nodes(expand_nodes(text)); };
  EXPECT_EQ(again("n3,n1,n2,n07,n2,gpu,n"), "gpu,n,n[1-3,07]");
  EXPECT_EQ(again("n[8-11]"), "n[8-11]");
  EXPECT_EQ(again("n[098-101],m1,12"), "12,m1,n[098-101]");
  EXPECT_EQ(again(""), "");
}

TEST(SlurmTimeSpans, CountMinutesUnlessTheySayOtherwise) {
  EXPECT_EQ(parse_time_span("30"), 30min);
  EXPECT_EQ(parse_time_span("10:05"), 10min + 5s);
  EXPECT_EQ(parse_time_span("00:15.057"), 15'057ms);
  EXPECT_EQ(parse_time_span("02:03:04"), 2h + 3min + 4s);
  EXPECT_EQ(parse_time_span("2-12"), 60h);
  EXPECT_EQ(parse_time_span("2-12:30"), 60h + 30min);
  EXPECT_EQ(parse_time_span("1-02:03:04"), 26h + 3min + 4s);
  for (const char* text : {"UNLIMITED", "infinite", "Partition_Limit", "N/A", "NOT_SET", "INVALID", ""}) {
    EXPECT_EQ(parse_time_span(text), std::nullopt) << text;
  }
  for (const char* text : {"1h", "-5", "1:2:3:4", "1-2-3", "1:", "99999999-00"}) {
    EXPECT_NE(refusal_of([&] { return parse_time_span(text); }), "accepted") << text;
  }
}

TEST(SlurmMemory, IsInMebibytesUnlessItSaysOtherwise) {
  EXPECT_EQ(parse_memory("512000"), 512'000 * mebibyte);
  EXPECT_EQ(parse_memory("62.50G"), 64'000 * mebibyte);
  EXPECT_EQ(parse_memory("2048K"), 2 * mebibyte);
  EXPECT_EQ(parse_memory("4Gn"), 4096 * mebibyte);
  EXPECT_EQ(parse_memory("2000Mc"), 2000 * mebibyte);
  EXPECT_EQ(parse_memory("0?"), 0);
  for (const char* text : {"G", "4X", "-1", "4GG", "1e30"}) {
    EXPECT_NE(refusal_of([&] { return parse_memory(text); }), "accepted") << text;
  }
}

TEST(SlurmGres, HasManySpellings) {
  for (const char* text : {"gpu:2", "gres:gpu:2", "gres/gpu:2", "gres/gpu=2", "gpu:(null):2", "7696487:2",
                           "mps:100,gpu:2(S:0,1)", "gpu:no_consume:2", "gres/gpumem=4G,gres/gpu=2"}) {
    EXPECT_THAT(parse_gres(text).gpus, ElementsAre(GpusOfType{"", 2_gpus})) << text;
  }
  for (const char* text : {"gpu:a100:2", "gpu:a100:2(S:0-1)", "gres:gpu:a100:2", "gres/gpu:a100=2", "gpu:a100(CNT:2)",
                           "gres/gpu=2,gres/gpu:a100=2", "gpu:a100:1(S:0),gpu:a100:1(S:1)"}) {
    EXPECT_THAT(parse_gres(text).gpus, ElementsAre(GpusOfType{"a100", 2_gpus})) << text;
  }
  for (const char* text : {"(null)", "N/A", "", "shard:4", "gpu:0", "gpu:a100:0(IDX:N/A)"}) {
    EXPECT_THAT(parse_gres(text).gpus, IsEmpty()) << text;
  }
  for (const char* text : {"gpu:a100:x", "gres/gpu=x", "gpu:", "gpu:2(IDX:0", "gpu:a:b:2"}) {
    EXPECT_NE(refusal_of([&] { return parse_gres(text); }), "accepted") << text;
  }
}

TEST(SlurmGres, KeepsTypesAndIndices) {
  EXPECT_THAT(parse_gres("gpu").gpus, ElementsAre(GpusOfType{"", 1_gpus}));
  EXPECT_THAT(parse_gres("gpu:1g.5gb").gpus, ElementsAre(GpusOfType{"1g.5gb", 1_gpus}));
  EXPECT_THAT(parse_gres("gpu:2080:4").gpus, ElementsAre(GpusOfType{"2080", 4_gpus}));
  EXPECT_THAT(parse_gres("gpu:h:3(IDX:0-1,5)").gpus, ElementsAre(GpusOfType{"h", 3_gpus, {0, 1, 5}}));
  EXPECT_THAT(parse_gres("gpu(IDX:2-3)").gpus, ElementsAre(GpusOfType{"", 2_gpus, {2, 3}}));
  EXPECT_EQ(parse_gres("gres/gpu=3,gres/gpu:a100=2").total(), 3_gpus);
  EXPECT_EQ(parse_gres("gpu:a100:2,gpu:v100:1").type(), "");
}

TEST(SlurmTres, AreReadByName) {
  const Tres tres = parse_tres("billing=2,cpu=1.50K,gres/gpu:h=8,gres/gpu=8,mem=1000G,node=2");
  EXPECT_EQ(tres, (Tres{parse_gres("gpu:h:8"), 1536, 2, 1'024'000 * mebibyte}));
  EXPECT_EQ(parse_tres(""), Tres{});
  EXPECT_THAT(refusal_of([] { return parse_tres("cpu=2,gre+"); }), HasSubstr("is not a list of resources"));
}

TEST(SlurmValues, OtherResourcesCountUnderTheirNamesAndTypes) {
  EXPECT_EQ(parse_other_gres("gpu:a100:8(S:0-1),shard:a100:2(2/4,0/4),gres/nvme,bw:no_consume:4G,scratch:2K,mps:0"),
            (NamedAmounts::Map{{"shard", 2}, {"shard:a100", 2}, {"nvme", 1}, {"scratch", 2048}}));
  EXPECT_THROW(parse_other_gres("nvme:a:b:c"), BadInput);
}

}  // namespace
}  // namespace allot::slurm
