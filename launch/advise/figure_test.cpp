#include "launch/advise/figure.hpp"

#include "base/testing.hpp"

namespace numagauge {
namespace {

std::optional<double> figure_in(const std::string& output, const std::string& pattern) {
  const ScratchFolder folder;
  const auto figure = find_figure(folder.put("out", output), pattern);
  return figure ? std::optional(figure->value) : std::nullopt;
}

// However the user has written the expression, it means the whole number.
const std::vector<std::string> kUsualPatterns{R"(Rate: *(\S+))", "Rate: *([0-9.]+)",
                                              R"(Rate: *(\d+))", "([0-9.]+) GB/s", "Rate.*"};

TEST(Figure, ReadsNumbersAsAPersonWould) {
  const std::map<std::string, double> meant{{"12", 12},
                                            {"12.75", 12.75},
                                            {"1.5D+03", 1500},
                                            {"0.15d4", 1500},
                                            {"1.E+03", 1000},
                                            {"2.5e-2", 0.025},
                                            {"1,234.5", 1234.5},
                                            {"1,234,567", 1234567},
                                            {"1'234.5", 1234.5},
                                            {"1\u202f234.5", 1234.5},
                                            {"\033[1;32m12.5\033[0m", 12.5}};
  for (const std::string& pattern : kUsualPatterns) {
    for (const auto& [text, value] : meant)
      EXPECT_EQ(figure_in("Rate: " + text + " GB/s\n", pattern), value) << text << ' ' << pattern;
  }
}

TEST(Figure, RefusesWhatCanBeReadInTwoWays) {
  for (const char* text : {"1,234", "12,5", "1.234,5", "1:23.5", "1m23.4s", "0x1F", "1.5+103"}) {
    for (const char* pattern : {R"(Rate: (\S+))", "Rate: ([0-9.]+)"}) {
      const auto read = [&] { figure_in(fmt::format("Rate: {}\n", text), pattern); };
      EXPECT_THAT(refusal_of<Error>(read), HasSubstr(text)) << pattern;
    }
  }
  for (const char* text : {"NaN", "-inf", "******", "1.2.3", "1 234.5"}) {
    const auto read = [&] { figure_in(fmt::format("Rate: 1\nRate: {}\n", text), "Rate: (.*)"); };
    EXPECT_THAT(refusal_of<Error>(read), HasSubstr(text));
  }
}

TEST(Figure, KeepsToTheBoundsThatTheExpressionGives) {
  EXPECT_EQ(figure_in("run,12,345,6\n", R"(^run,(\d+),)"), 12);
  EXPECT_EQ(figure_in("run,1.5,2.5\n", "^run,([0-9.]+)"), 1.5);
  EXPECT_EQ(figure_in("It took 12.\n", R"(took (\S+))"), 12);
  EXPECT_EQ(figure_in("Time .......3.5\n", R"(Time (\S+))"), 3.5);
  EXPECT_EQ(figure_in("Time = .5\n", R"(= (\S+))"), 0.5);
  EXPECT_EQ(figure_in("step-5\n", R"(\d+)"), 5);
  EXPECT_EQ(figure_in("Triad:  9876.5   0.012\n", R"(Triad: *(\S+))"), 9876.5);
}

TEST(Figure, TakesTheLastLineHoweverLinesEnd) {
  for (const char* end : {"\n", "\r", "\r\n"}) {
    const std::string output = fmt::format("Rate: 1{0}Rate: 3{0}Rate: done{0}", end);
    EXPECT_EQ(figure_in(output, R"(^Rate: (\S+)$)"), 3);
  }
  EXPECT_EQ(figure_in("Rate:\n7\n", R"(Rate:\s*(\d+))"), std::nullopt);
}

TEST(Figure, FindsALineAtEveryPlaceAroundTheEdgeOfABlock) {
  constexpr std::size_t kBlock = std::size_t{256} * 1024;
  const std::string line = "Rate: 1234.5\n";
  for (const std::size_t blocks : {1, 3}) {
    for (std::size_t shift = 0; shift <= line.size() + 1; ++shift) {
      const std::string rest(blocks * kBlock - shift, 'x');
      EXPECT_EQ(figure_in("Rate: 9\n" + line + rest, R"(^Rate: (\S+)$)"), 1234.5) << shift;
    }
  }
}

TEST(Figure, TellsAChangeOfScaleFromAnotherWord) {
  EXPECT_TRUE(differ_in_scale("ms", "s"));
  EXPECT_TRUE(differ_in_scale("MB/s", "GB/s"));
  EXPECT_TRUE(differ_in_scale("k", ""));
  EXPECT_FALSE(differ_in_scale("second", "seconds"));
  EXPECT_FALSE(differ_in_scale("faster", "slower"));
}

}  // namespace
}  // namespace numagauge
