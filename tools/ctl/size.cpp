#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "tools/ctl/command.h"
#include "tools/ctl/session.h"

namespace gslb::ctl {
namespace {

constexpr double kMostInstances = 1e9;

struct Amount {
  std::string name;
  double value;
};
using Amounts = std::vector<Amount>;

// "250000", "2.5e5" or "250k".
std::optional<double> parse_quantity(std::string_view text) {
  static const std::map<char, double> kSuffixes{{'k', 1e3}, {'K', 1e3}, {'M', 1e6}, {'G', 1e9}};
  const auto suffix = text.empty() ? kSuffixes.end() : kSuffixes.find(text.back());
  if (suffix == kSuffixes.end()) return parse_double(text);
  const auto number = parse_double(text.substr(0, text.size() - 1));
  return number ? std::optional(*number * suffix->second) : std::nullopt;
}

Result<Amounts> parse_amounts(std::string_view list) {
  Amounts amounts;
  for (const std::string_view item : split(list, ',')) {
    const std::vector<std::string_view> parts = split(item, '=');
    const auto value = parts.size() == 2 ? parse_quantity(trim(parts[1])) : std::nullopt;
    if (!value || *value < 0 || trim(parts[0]).empty()) {
      return failure("\"{}\" is not NAME=NUMBER, as in handshakes=250000 or handshakes=250k", item);
    }
    amounts.push_back({to_lower(trim(parts[0])), *value});
  }
  return amounts;
}

Amounts read_amounts(Flags& flags, const std::string& flag) {
  Amounts all;
  for (const Amounts& amounts : flags.parse_each(flag, parse_amounts)) {
    for (const Amount& amount : amounts) {
      if (std::ranges::count(all, amount.name, &Amount::name) > 0) {
        flags.refuse(flag, amount.name + " is given twice");
      }
      all.push_back(amount);
    }
  }
  return all;
}

struct Ceiling {
  std::string name;
  double need;
  double each;
  double load;  // In instances.

  // 2.1 / 0.7 is a hair over 3 in binary, and must not cost a fourth.
  [[nodiscard]] int64_t instances() const { return std::llround(std::ceil(load * (1 - 1e-12))); }
};

std::vector<Ceiling> read_ceilings(Flags& flags) {
  const Amounts needs = read_amounts(flags, "--need");
  const Amounts limits = read_amounts(flags, "--per-instance");
  const double target = flags.number("--target", 0.01, 1).value_or(1);
  std::vector<Ceiling> ceilings;
  for (const auto& [name, need] : needs) {
    const auto limit = std::ranges::find(limits, name, &Amount::name);
    if (limit == limits.end() || limit->value == 0) {
      flags.refuse("--per-instance", "it needs a figure above 0 for " + name);
      continue;
    }
    ceilings.push_back({name, need, limit->value, need / (limit->value * target)});
    if (!(ceilings.back().load <= kMostInstances)) {
      flags.refuse("--need", name + " would take over a billion instances");
    }
  }
  for (const Amount& limit : limits) {
    if (std::ranges::count(needs, limit.name, &Amount::name) > 0) continue;
    flags.refuse("--need", "it has no figure for " + limit.name);
  }
  return ceilings;
}

void print_size(const std::vector<Ceiling>& ceilings, const Json& sizing, Screen& screen) {
  Table table{{"CEILING", ">NEED", ">PER INSTANCE", ">INSTANCES", ""}};
  for (const Ceiling& ceiling : ceilings) {
    table.rows.push_back({ceiling.name,
                          fmt::format("{:.12g}", ceiling.need),
                          fmt::format("{:.12g}", ceiling.each),
                          std::to_string(ceiling.instances()),
                          {sizing.at("binding") == ceiling.name ? "binding" : "", Tone::kWarning}});
  }
  screen.table(table);
  screen.gap();
  const int64_t required = sizing.at("required");
  const int64_t provision = sizing.at("provision");
  screen.line(
      fmt::format("Provision {} (N+{}): {} for {}, and {} to spare.", provision,
                  provision - required, required, text_at(sizing, "binding"), provision - required),
      Tone::kStrong);
}

int run_size(Session& session) {
  const std::vector<Ceiling> ceilings = read_ceilings(session.flags);
  const auto spare = static_cast<int64_t>(session.flags.integer("--spare", 0, 1000).value_or(1));
  if (session.flags.error()) return session.bad_usage();

  const Ceiling& binding = *std::ranges::max_element(ceilings, {}, &Ceiling::load);
  Json sizing{{"binding", binding.name},
              {"required", binding.instances()},
              {"provision", binding.instances() + spare}};
  for (const Ceiling& ceiling : ceilings) sizing["instances"][ceiling.name] = ceiling.instances();
  return session.report(
      sizing, [&](const Json& data, Screen& screen) { print_size(ceilings, data, screen); });
}

}  // namespace

Command size_command() {
  return {{"size",
           "How many instances a region needs",
           {{"--need", "LIST", "The peak, as in handshakes=250000,gbps=40", Count::kAtLeastOne},
            {"--per-instance", "LIST", "What one instance bears of each", Count::kAtLeastOne},
            {"--target", "SHARE", "How full an instance may be (1)"},
            {"--spare", "N", "How many may fail at the peak (1)"}}},
          run_size};
}

}  // namespace gslb::ctl
