#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "server/model/names.h"
#include "server/sources/api/json_text.h"
#include "tools/ctl/writes.h"

namespace gslb::ctl {
namespace {

using config::YamlNode;
using config::YamlTree;

// To the server a key without a value is a removal. In a file it is likelier to be a cut.
void check_filled(const config::YamlValue& value, int levels) {
  if (value.is_null()) value.error("is empty; give it keys, or remove it");
  if (levels == 0) return;
  for (const config::YamlEntry& entry : value.entries(SIZE_MAX))
    check_filled(entry.value, levels - 1);
}

void check_sections(const config::YamlValue& root) {
  const size_t errors_before = root.error_count();
  bool has_any = false;
  {
    config::YamlFields fields = root.fields();
    for (const auto& [section, levels] : {std::pair{"pools", 1}, {"services", 1}, {"records", 2}}) {
      const config::YamlValue value = fields[section];
      check_filled(value, levels);
      has_any = has_any || value;
    }
    if (const config::YamlValue zones = fields["zones"]) {
      zones.error(
          "cannot be applied; apply takes only services, pools and records, and the rest of a "
          "configuration needs gslbctl reload");
    }
  }
  if (!has_any && root.error_count() == errors_before) {
    root.error("has no services, pools or records");
  }
}

// The line of the deepest value whose path begins `message`; zero if there is none.
int line_blamed(const YamlTree& tree, const YamlNode& node, std::string_view message) {
  const std::span<const YamlNode> children = tree.children(node);
  const bool is_map = node.kind == YamlNode::Kind::kMap;
  size_t longest = 0;
  size_t best = 0;
  for (size_t at = 0; at < children.size(); at += is_map ? 2 : 1) {
    const std::string step =
        is_map ? model::fold_name(tree.text(children[at])) : fmt::format("[{}]", at);
    if (step.size() <= longest || message.size() <= step.size() || !message.starts_with(step) ||
        std::string_view(".:[/").find(message[step.size()]) == std::string_view::npos) {
      continue;
    }
    longest = step.size();
    best = at;
  }
  if (longest == 0) return 0;
  message.remove_prefix(longest + (message[longest] == '[' ? 0 : 1));
  const int deeper = line_blamed(tree, children[best + (is_map ? 1 : 0)], message);
  return deeper > 0 ? deeper : children[best].line;
}

void add_lines(const YamlTree& tree, const std::string& file, Json& reply) {
  for (const char* list : {"errors", "warnings"}) {
    if (!reply.contains(list)) continue;
    for (Json& entry : reply[list]) {
      const std::string message = entry.get<std::string>();
      const int line = line_blamed(tree, tree.root, to_lower(message));
      if (line > 0) entry = fmt::format("{}:{}: {}", file, line, message);
    }
  }
  if (reply.contains("errors")) reply["error"] = "nothing has changed, since the file has errors";
}

int run_apply(Session& session) {
  const std::string file = session.flag("FILE");
  const Result<std::string> text =
      read_file(file == "-" ? "/dev/stdin" : file, config::kMaxYamlBytes);
  if (!text) return session.fail(text.error());
  Diagnostics diagnostics;
  if (!config::read_yaml(*text, file, diagnostics, check_sections)) {
    return session.fail(errors_of(diagnostics));
  }
  const YamlTree tree = config::parse_yaml(*text, file, diagnostics).value_or(YamlTree());

  Json changes = Json::object();
  Json written = api::from_tree(tree, tree.root);
  for (const char* section : {"pools", "services", "records"}) {
    if (written.contains(section)) changes[section] = std::move(written[section]);
  }
  if (session.flags.has("--prune")) {
    if (changes.contains("pools") && !changes.contains("services") &&
        !session.flags.has("--force")) {
      return session.fail(
          failure("{} has pools but no services, as if it were cut off; to prune them all, write "
                  "`services: {{}}`",
                  file));
    }
    const bool steers = changes.contains("pools") || changes.contains("services");
    changes["prune"] = steers ? Json::array({"pools", "services"}) : Json::array();
    if (changes.contains("records")) changes["prune"].push_back("records");
  }
  Reply reply =
      send_write(session, {.method = "POST", .path = "/v1/changes", .body = std::move(changes)});
  add_lines(tree, file, reply.body);
  return report_write(session, reply);
}

}  // namespace

Command apply_command() {
  return {
      {"apply", "Add or replace the services, pools and records of a file, all or nothing",
       with_change_options(
           {{"FILE", "FILE", "With the configuration's keys; - is standard input",
             Count::kRequired},
            {"--prune", "", "Remove those of the API, within the token's names, that it lacks"}})},
      run_apply};
}

}  // namespace gslb::ctl
