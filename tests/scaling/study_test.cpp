#include "apps/scaling/study.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "apps/scaling/design.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Function = std::function<double(const Point&)>;

class Measured : public testing::Test {
 protected:
  void vary(const std::vector<std::string>& names,
            const std::vector<double>& values = {4, 8, 16, 32, 64}) {
    experiment_ = {};
    experiment_.parameters = names;
    points_.assign(1, {});
    for (std::size_t parameter = 0; parameter < names.size(); ++parameter) {
      for (const Point& point : std::exchange(points_, {})) {
        for (const double value : values) {
          points_.emplace_back(point).push_back(value);
        }
      }
    }
  }

  void add(const std::string& region, const std::string& metric, const Function& function,
           double noise = 0) {
    for (const Point& point : points_) {
      for (int repetition = 0; repetition < (noise > 0 ? 2 : 1); ++repetition) {
        const double draw = std::ldexp(static_cast<double>(random_()), -31) - 1;
        experiment_.add(region, metric, point, function(point) * (1 + (noise * draw)));
      }
    }
  }

  std::string formula_of(const Function& function) {
    add("main", "time", function);
    return study(experiment_, {}).models.at(0).fits.front().formula(experiment_.parameters);
  }

  Experiment experiment_;
  std::vector<Point> points_;
  std::mt19937 random_{1};
};

TEST_F(Measured, ExactValuesGiveTheirFormula) {
  const std::map<std::string, Function> cases{
      {"0", [](const Point&) { return 0; }},
      {"7", [](const Point&) { return 7; }},
      {"2 + 3 * p^(3/2) * log2(p)",
       [](const Point& x) { return 2 + (3 * std::pow(x[0], 1.5) * std::log2(x[0])); }},
      {"1 + 100 * p^(-1)", [](const Point& x) { return 1 + (100 / x[0]); }},
      {"50 * p^(-1) + 2 * log2(p)",
       [](const Point& x) { return (50 / x[0]) + (2 * std::log2(x[0])); }}};
  for (const auto& [formula, function] : cases) {
    vary({"p"});
    EXPECT_THAT(words_of(formula_of(function)),
                testing::UnorderedElementsAreArray(words_of(formula)));
    const Point far{1024};
    EXPECT_NEAR(study(experiment_, {}).models[0].predict(far).value, function(far),
                1e-6 * function(far))
        << formula;
  }
}

TEST_F(Measured, FourParameters) {
  vary({"a", "b", "c", "d"});
  const std::string formula = formula_of(
      [](const Point& x) { return 5 + (x[0] * x[1] * x[1] / x[2]) + (30 * std::log2(x[3])); });
  EXPECT_THAT(formula,
              testing::AllOf(HasSubstr("1 * a * b^2 * c^(-1)"), HasSubstr("30 * log2(d)")));
  EXPECT_EQ(std::ranges::count(formula, '+'), 2);
}

TEST_F(Measured, LinesAndADiagonalTellAProductFromASum) {
  const std::vector<Variation> variations{*parse_variation("m=4..64"),
                                          *parse_variation("n=10..1000")};
  EXPECT_THAT(variations[1].values, ElementsAre(10, 32, 100, 316, 1000));
  vary({"m", "n"});
  points_ = points_to_measure(variations);
  EXPECT_EQ(formula_of([](const Point& x) { return 3 + (2 * x[0] * x[1]); }), "3 + 2 * m * n");
}

TEST_F(Measured, ACountGivesTheShapeAndTheIntervalCoversNineInTen) {
  constexpr int kRegions = 400;
  const Function time = [](const Point& x) { return 10 + (x[0] * std::log2(x[0])); };
  vary({"p"});
  for (int region = 0; region < kRegions; ++region) {
    add(std::to_string(region), "time", time, 0.5);
    add(std::to_string(region), "blocks",
        [](const Point& x) { return 999 + (70 * x[0] * std::log2(x[0])); });
  }
  int covered = 0;
  for (const ScalingModel& model :
       study(experiment_, {.prior = "Blocks", .points = {{{"P", 256}}}}).models) {
    EXPECT_THAT(model.fits.front().formula({"p"}), testing::EndsWith(" * p * log2(p)"));
    const Prediction& prediction = model.predictions.at(0);
    covered += prediction.low <= time({256}) && time({256}) <= prediction.high ? 1 : 0;
  }
  EXPECT_NEAR(covered, 0.9 * kRegions, 0.05 * kRegions);
}

TEST_F(Measured, ACountThatIsNotWhatTakesTheTimeIsOverruled) {
  vary({"p"});
  add("main", "time", [](const Point& x) { return x[0] * x[0]; }, 0.01);
  add("main", "count", [](const Point&) { return 1000; });
  const Study found = study(experiment_, {.prior = "count", .points = {{{"p", 128}}}});
  EXPECT_NEAR(found.models.at(0).predictions.at(0).value, 128 * 128, 1500);
  EXPECT_THAT(found.warnings, ElementsAre(HasSubstr("does not follow 'count'")));
}

TEST_F(Measured, ExactTimingsShowATermThatTheCountLacks) {
  vary({"p"});
  add("main", "time", [](const Point& x) { return (10 * x[0]) + (0.05 * x[0] * x[0]); });
  add("main", "count", [](const Point& x) { return x[0]; });
  EXPECT_NEAR(study(experiment_, {.prior = "count"}).models.at(0).predict({1000}).value, 60'000, 1);
}

TEST_F(Measured, WhatThePointsCannotTellIsWarnedOf) {
  vary({"p", "n"});
  std::erase_if(points_, [](const Point& x) { return x[0] != 4 && x[1] != 4; });
  add("main", "time", [](const Point& x) { return 1 + x[0] + x[1]; });
  EXPECT_THAT(study(experiment_, {}).warnings, ElementsAre(HasSubstr("cannot tell a sum")));
  vary({"n"});
  add("main", "time", [](const Point& x) { return std::exp2(x[0] / 2); });
  EXPECT_THAT(study(experiment_, {}).warnings, ElementsAre(HasSubstr("far from some")));
}

TEST_F(Measured, MpiRoutinesTakeTheirTextbookShapes) {
  vary({"ranks"});
  add(
      "solve->MPI_Allreduce", "time", [](const Point& x) { return 1 + (2 * std::log2(x[0])); },
      0.3);
  add("MPI_Send", "time", [](const Point& x) { return 5 + std::sqrt(x[0] * x[0] * x[0]); }, 0.3);
  add("MPI_Send", "bytes_sent", [](const Point& x) { return 64 * std::sqrt(x[0] * x[0] * x[0]); });
  const std::vector<ScalingModel> models = study(experiment_, {}).models;
  EXPECT_THAT(models[0].fits.front().formula({"p"}),
              testing::MatchesRegex("[^p]* \\* log2\\(p\\)"));
  EXPECT_EQ(models[0].basis, "the textbook cost of MPI_Allreduce");
  EXPECT_THAT(models[1].fits.front().formula({"p"}), testing::EndsWith(" * p^(3/2)"));

  vary({"p", "bytes"});
  add("mpi_ibcast()", "time", [](const Point& x) { return (3 + x[1]) * std::log2(x[0]); }, 0.1);
  EXPECT_THAT(study(experiment_, {}).models[0].fits.front().formula({"p", "b"}),
              HasSubstr("log2(p) * b"));
}

}  // namespace
}  // namespace dojo::scaling
