#include "server/insight/explain.h"

#include <algorithm>

#include "base/text.h"
#include "tools/ctl/command.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

std::string describe_location(const Json& explanation) {
  const Json& location = explanation.at("steering").at("location");
  const std::string by = text_at(location, "by");
  if (by == "not_needed") return "not looked up: this policy does not go by place";
  if (by == "nothing") {
    const bool given = !explanation.at("client").is_null() || !explanation.at("resolver").is_null();
    return given ? "nowhere: no geo database or network rule covers it"
                 : "nowhere: give --client or --resolver";
  }
  const std::string source = by == "subnet" ? "the client's subnet" : "the resolver's address";
  // An older server sends neither of these.
  std::vector<std::string> facts;
  if (location.contains("subdivisions")) facts = texts_at(location, "subdivisions");
  if (facts.empty() && !location.at("country").is_null()) facts = {text_at(location, "country")};
  if (!location.value("asn", Json()).is_null()) facts.push_back("AS" + text_at(location, "asn"));
  const std::string where = facts.empty() ? "" : join(facts, ", ") + ", ";
  if (location.at("database").is_null()) return where + "by " + source;
  return fmt::format("{}at {}, {}, by {}: {} in {}", where, text_at(location, "latitude"),
                     text_at(location, "longitude"), source, text_at(location, "network"),
                     text_at(location, "database"));
}

std::string describe_scope(const Json& explanation) {
  if (explanation.at("client").is_null()) return "none: the query has no client subnet";
  if (explanation.at("scope") == 0) return "/0: resolvers may give this answer to every client";
  const Json& steering = explanation.at("steering");
  return fmt::format("/{}: {}", text_at(explanation, "scope"),
                     steering.at("hashed") == true
                         ? "the subnet's hash took part, so the answer holds for it alone"
                         : "the answer is the same throughout that prefix");
}

std::string describe_map_entry(const Json& entry) {
  const std::string level = text_at(entry, "level");
  std::string text = fmt::format(
      "{} puts {} first; {}", text_at(entry, "clients"), join(texts_at(entry, "regions"), ", "),
      level == "written" ? "written by hand" : "at the level of the " + level);
  if (!entry.at("age_s").is_null()) {
    text += fmt::format(", last measured {} ago",
                        say_span(from_seconds(entry.at("age_s").get<double>())));
  }
  return entry.at("waiting") == true ? text + "; waiting for its turn to move" : text;
}

std::vector<std::string> describe_latency(const Json& latency) {
  if (latency.at("has_map") == false) return {"there is no map, so it goes by distance"};
  if (latency.at("entries").empty()) return {"the map has no entry for it, so it goes by distance"};
  std::vector<std::string> lines;
  for (const Json& entry : latency.at("entries")) lines.push_back(describe_map_entry(entry));
  return lines;
}

// As in "23 ms of 15 samples", by the strongest entry.
std::string describe_median(const Json& latency, const Json& region) {
  if (latency.is_null() || latency.at("entries").empty()) return "";
  const Json& entry = latency.at("entries").front();
  const std::string level = text_at(entry, "level");
  const char* voter = level == "country" ? "block" : level == "block" ? "subnet" : "sample";
  for (const Json& one : entry.at("measurements")) {
    if (one.at("region") != region) continue;
    return fmt::format("{:g} ms of {}", one.at("median_ms").get<double>(),
                       counted(one.at("count"), voter));
  }
  return "";
}

Table explanation_facts(const Json& explanation) {
  Table facts;
  const auto add = [&](const char* label, const std::string& value) {
    if (!value.empty()) facts.rows.push_back({{label, Tone::kFaint}, value});
  };
  const Json& steering = explanation.at("steering");
  add("Zone", text_at(explanation, "zone"));
  add("Wildcard", text_at(explanation, "wildcard"));
  if (!steering.is_null()) {
    add("Service", text_at(steering, "service") + ", policy " + text_at(steering, "policy"));
    if (steering.contains("pool")) add("Pool", text_at(steering, "pool"));
    add("Located", describe_location(explanation));
    for (const Json& rule : steering.at("rules")) {
      const std::string kind = rule.at("kind") == "default" ? "" : text_at(rule, "kind") + " ";
      add("Rule", fmt::format("{}{} {} {}", kind, text_at(rule, "match"),
                              rule.at("strict") == true ? "may only use" : "prefers",
                              join(texts_at(rule, "regions"), ", ")));
    }
    if (const Json latency = steering.value("latency", Json()); !latency.is_null()) {
      for (const std::string& line : describe_latency(latency)) add("Latency", line);
    }
  }
  const std::string answer = join(texts_at(explanation, "answer"), ", ");
  const std::string rcode = text_at(explanation, "rcode");
  add("Answer", rcode != "NOERROR" ? rcode : answer.empty() ? "NOERROR, and no records" : answer);
  if (!explanation.at("ttl").is_null()) {
    const std::string why = text_at(steering, "ttl_reason");
    add("TTL", text_at(explanation, "ttl") + "s" + (why.empty() ? "" : ": " + why));
    add("Scope", describe_scope(explanation));
  }
  return facts;
}

// Of the endpoint's most doubted address.
std::string describe_votes(const Json& step) {
  const Json votes = step.value("votes", Json::array());
  const auto worst = std::ranges::max_element(
      votes, {}, [](const Json& tally) { return tally.at("down").get<int>(); });
  if (worst == votes.end()) return "";
  std::string up = text_at(*worst, "up") + " up";
  if (worst->at("down") == 0) return up;
  return fmt::format("{}, {} down{}", up, text_at(*worst, "down"),
                     votes.size() > 1 ? " on " + text_at(*worst, "address") : "");
}

Table ranking_table(const Json& ranking, const Json& latency) {
  Table table{{">#", "REGION", "ENDPOINT", ">DISTANCE", ">MEDIAN", "VOTES", "VERDICT"}};
  for (const Json& step : ranking) {
    const std::string reason = text_at(step, "reason");
    Cell verdict = reason.empty() ? Cell("available", Tone::kFaint) : Cell(reason, Tone::kWarning);
    if (step.at("chosen") == true) {
      verdict = reason.empty() ? Cell("chosen", Tone::kGood)
                               : Cell("chosen, though " + reason, Tone::kBad);
    }
    std::string distance = text_at(step, "distance_km");
    if (const int bias = step.value("bias_km", 0); bias != 0 && !distance.empty()) {
      distance += fmt::format(" {} {}", bias > 0 ? '-' : '+', std::abs(bias));
    }
    table.rows.push_back({std::to_string(table.rows.size() + 1), text_at(step, "region"),
                          step.at("endpoint") != step.at("region") ? text_at(step, "endpoint") : "",
                          distance.empty() ? "" : distance + " km",
                          describe_median(latency, step.at("region")), describe_votes(step),
                          verdict});
  }
  return table;
}

void print_explanation(const Json& explanation, Screen& screen) {
  const std::string client = text_at(explanation, "client");
  const std::string resolver = text_at(explanation, "resolver");
  screen.line(fmt::format("{} {}{}{}", text_at(explanation, "name"), text_at(explanation, "type"),
                          client.empty() ? "" : " for " + client,
                          resolver.empty() ? "" : " through " + resolver),
              Tone::kStrong);
  screen.line(sentence(text_at(explanation, "summary")));
  if (explanation.contains("kubernetes")) {
    for (const std::string& text : texts_at(explanation, "kubernetes")) screen.line(sentence(text));
  }
  screen.gap();
  screen.table(explanation_facts(explanation));
  screen.gap();
  if (const Json& steering = explanation.at("steering"); !steering.is_null()) {
    screen.table(ranking_table(steering.at("ranking"), steering.value("latency", Json())));
    screen.gap();
    for (const std::string& warning : texts_at(steering, "fleet_warnings")) {
      screen.line(fmt::format("Fleet: {}.", warning), Tone::kWarning);
    }
  }
  screen.gap();
  Table records;
  for (const Json& record : explanation.at("records")) {
    const std::string section = text_at(record, "section");
    records.rows.push_back({text_at(record, "name"),
                            text_at(record, "ttl"),
                            "IN",
                            text_at(record, "type"),
                            text_at(record, "data"),
                            {section == "answer" ? "" : "; " + section, Tone::kFaint}});
  }
  screen.table(records);
  screen.gap();
  if (explanation.contains("note"))
    screen.line(sentence(text_at(explanation, "note")), Tone::kWarning);
}

int run_explain(Session& session) {
  const std::string name = session.flag("NAME");
  const std::string client = session.flag("--client");
  const std::string type = session.flag("--type");
  const std::string resolver = session.flag("--resolver");
  const auto question = insight::ExplainQuestion::parse(name, client, type, resolver);
  if (!question) {
    session.flags.refuse("explain", question.error().message);
    return session.bad_usage();
  }
  const ApiCall call{
      .path = "/v1/explain",
      .query = {{"name", name}, {"client", client}, {"type", type}, {"resolver", resolver}}};
  const auto from_config = [&](const insight::ServerState& state) {
    const auto places = geo::GeoDatabases::open(state.atlas().spec().databases);
    return insight::explain_answer(state, *question, places ? &*places : nullptr);
  };
  return session.report(session.call_or_work_out(call, from_config), print_explanation);
}

}  // namespace

Command explain_command() {
  return {{"explain",
           "Which answer a client gets, and why",
           {{"NAME", "NAME", "The name that it asks for", Count::kRequired},
            {"--client", "SUBNET", "Its address or subnet, as its resolver passes it on"},
            {"--resolver", "ADDRESS", "Its resolver, which is located when the client is not"},
            {"--type", "TYPE", "The record type (A)"},
            {"--offline", "", "Work from the configuration, even if a server is running"}}},
          run_explain};
}

}  // namespace gslb::ctl
