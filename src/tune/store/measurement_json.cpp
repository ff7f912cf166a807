#include "tune/store/measurement_json.h"

namespace dojo::store {

Json measurement_json(const Measurement& measurement) {
  Json json{{"program", measurement.program},
            {"fate", fate_name(measurement.fate)},
            {"seconds", measurement.seconds},
            {"expert_seconds", measurement.expert_seconds},
            {"search_seconds", measurement.search_seconds},
            {"fault", measurement.fault},
            {"choices", measurement.choices},
            {"extra_moves", measurement.extra_moves},
            {"schedule", Json::array()}};
  for (const Move& move : measurement.schedule) {
    json["schedule"].push_back(to_text(move));
  }
  return json;
}

Measurement measurement_in(const JsonField& field) {
  const std::optional<Fate> fate = fate_named(field["fate"].text());
  field["fate"].expect(fate.has_value(), "timed, or the name of a failure");
  Measurement measurement{.program = field["program"].line(),
                          .fate = fate.value_or(Fate::Timed),
                          .seconds = field["seconds"].seconds(),
                          .expert_seconds = field["expert_seconds"].seconds(),
                          .search_seconds = field["search_seconds"].seconds(),
                          .fault = field["fault"].text()};
  for (const auto& [key, value] : field["choices"].members()) {
    measurement.choices[key] = value.line();
  }
  for (const JsonField& move : field["schedule"].elements()) {
    const std::string line = move.line();
    move.expect(line.find_first_not_of(' ') != std::string::npos, "a move");
    measurement.schedule.push_back(parse_move(line));
  }
  measurement.extra_moves = field["extra_moves"].whole_number(0, std::ssize(measurement.schedule));
  return measurement;
}

}  // namespace dojo::store
