#include "tools/ctl/wording.h"

#include <fmt/format.h>

#include "base/text.h"

namespace gslb::ctl {
namespace {

std::string scope_and_reach(const Json& order) {
  return drain_scope(order) + (order.value("local", false) ? " (local)" : "");
}

}  // namespace

std::string text_at(const Json& object, const char* key) {
  const auto field = object.find(key);
  if (field == object.end() || field->is_null()) return "";
  return field->is_string() ? field->get<std::string>() : field->dump();
}

std::vector<std::string> texts_at(const Json& object, const char* key) {
  return object.value(key, std::vector<std::string>());
}

std::string percent_at(const Json& object, const char* key) {
  const auto field = object.find(key);
  if (field == object.end() || field->is_null()) return "";
  const double percent = field->get<double>() * 100;
  return percent > 0 && percent < 1 ? fmt::format("{:.2g}%", percent)
                                    : fmt::format("{:.0f}%", percent);
}

std::string say_span(Duration span) {
  using namespace std::chrono;
  span = std::max<Duration>(span, 0s);
  if (span < 950ms) return fmt::format("{:.1f}s", to_seconds(span));
  if (span < 1h) return format_duration(round<seconds>(span));
  return span < 48h ? format_duration(round<minutes>(span)) : format_duration(round<hours>(span));
}

Time time_at(const Json& object, const char* key) {
  const auto time = parse_rfc3339(text_at(object, key));
  return time ? *time : Time();
}

std::string moment_at(const Json& object, const char* key, Time now) {
  if (text_at(object, key).empty()) return "";
  const Time time = time_at(object, key);
  const std::string stamp = format_rfc3339(time);
  const std::string date = stamp.substr(0, 10);
  return fmt::format("{}{} UTC ({})", format_rfc3339(now).starts_with(date) ? "" : date + " ",
                     stamp.substr(11, 8),
                     time > now ? "in " + say_span(time - now) : say_span(now - time) + " ago");
}

std::string sentence(std::string clause) {
  return clause.replace(0, 1, to_upper(clause.substr(0, 1))) + ".";
}

Cell state_cell(const std::string& state) {
  if (state == "up") return {state, Tone::kGood};
  if (state == "down" || state == "ejected") return {state, Tone::kBad};
  return {state, state == "unused" ? Tone::kFaint : Tone::kWarning};
}

Cell utilization_cell(const Json& region, const char* key) {
  Cell cell(percent_at(region, key));
  if (cell.text.empty()) return cell;
  if (region.at(key) > region.at("target")) cell.tone = Tone::kWarning;
  if (region.at(key) > 1) cell.tone = Tone::kBad;
  return cell;
}

std::string drain_scope(const Json& drain) {
  std::string scope = text_at(drain, "region");
  if (const auto service = text_at(drain, "service"); !service.empty()) {
    scope = service + " in " + scope;
  }
  const std::string endpoint = text_at(drain, "endpoint");
  return endpoint.empty() ? scope : fmt::format("endpoint {} of {}", endpoint, scope);
}

Table drain_table(const Json& drains, Time now) {
  Table table{{"DRAIN", "OF", ">SHARE", "STATE", "STARTS", "CLIENTS GONE", "ENDS", "BY", "REASON"}};
  for (const Json& drain : drains) {
    const auto in_future = [&](const char* key) {
      const Time time = time_at(drain, key);
      return time > now ? "in " + say_span(time - now) : "";
    };
    const std::string gone = in_future("clients_gone_at");
    table.rows.push_back({text_at(drain, "id"),
                          scope_and_reach(drain),
                          fmt::format("{:g}%", drain.at("percent").get<double>()),
                          {text_at(drain, "state"), Tone::kWarning},
                          in_future("starts_at"),
                          gone.empty() ? "yes" : gone,
                          in_future("ends_at"),
                          text_at(drain, "actor"),
                          text_at(drain, "reason")});
  }
  return table;
}

Table force_up_table(const Json& force_ups, Time now) {
  Table table{{"FORCE-UP", "OF", "STATE", "ENDS", "BY", "REASON"}};
  for (const Json& order : force_ups) {
    table.rows.push_back({text_at(order, "id"),
                          scope_and_reach(order),
                          {text_at(order, "state"), Tone::kWarning},
                          moment_at(order, "ends_at", now),
                          text_at(order, "actor"),
                          text_at(order, "reason")});
  }
  return table;
}

Table hold_table(const Json& holds, Time now) {
  Table table{{"HELD OUT", "SINCE", "UP SINCE", "FAILS BACK"}};
  for (const Json& hold : holds) {
    const std::string up_since = moment_at(hold, "up_since", now);
    std::string back = moment_at(hold, "ends_at", now);
    if (back.empty() && !up_since.empty()) {
      back = "on gslbctl failback " + shell_word(text_at(hold, "service"));
    }
    table.rows.push_back({scope_and_reach(hold), moment_at(hold, "created_at", now),
                          up_since.empty() ? Cell("not up", Tone::kBad) : Cell(up_since), back});
  }
  return table;
}

std::string shell_word(const std::string& name) {
  return name.starts_with('*') ? "'" + name + "'" : name;
}

}  // namespace gslb::ctl
