#include <fmt/format.h>

#include "base/program.h"
#include "tools/ttl/report/report.h"
#include "tools/ttl/report/svg.h"

namespace gslb::ttl {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1c232c; background: #fff;
       max-width: 880px; margin: 40px auto; padding: 0 20px; overflow-wrap: break-word; }
h1 { font-size: 26px; line-height: 1.25; margin: 0 0 12px; }
h2 { font-size: 16px; margin: 32px 0 8px; }
section { break-inside: avoid; overflow-x: auto; }
svg { display: block; width: 100%; min-width: 560px; }
.verdict { font-size: 17px; margin: 0 0 24px; }
dl { display: grid; grid-template-columns: repeat(auto-fill, minmax(190px, 1fr)); gap: 10px;
     margin: 0; }
dt, th, footer { font-size: 13px; color: #566070; font-weight: normal; }
dd { margin: 0; }
.figures div { background: #f3f6f9; border-radius: 6px; padding: 10px 14px; }
.figures dd { font-size: 22px; font-weight: 600; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: right; padding: 5px 0 5px 16px; border-bottom: 1px solid #e7eaee;
         vertical-align: top; }
.prose th, .prose td, th:first-child, td:first-child { text-align: left; }
th:first-child, td:first-child { padding-left: 0; white-space: nowrap; }
.bar { width: 55%; vertical-align: middle; }
.bar div { height: 12px; background: #0072b2; print-color-adjust: exact; }
footer { margin-top: 40px; }
)";

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escape_markup(text));
}

std::string section(std::string_view title, std::string_view markup) {
  return fmt::format("<section>{}\n{}</section>\n", element("h2", title), markup);
}

std::string facts_html(const std::vector<Fact>& facts, std::string_view kind) {
  std::string html = fmt::format("<dl class=\"{}\">\n", kind);
  for (const Fact& fact : facts) {
    html += fmt::format("<div>{}{}</div>\n", element("dt", fact.label), element("dd", fact.value));
  }
  return html + "</dl>\n";
}

std::string table_html(const Table& table) {
  std::string html = table.prose ? "<table class=\"prose\">\n<tr>" : "<table>\n<tr>";
  for (const std::string& heading : table.headings) html += element("th", heading);
  for (size_t row = 0; row < table.rows.size(); ++row) {
    html += "</tr>\n<tr>";
    for (const std::string& cell : table.rows[row]) html += element("td", cell);
    if (table.bars.empty()) continue;
    html += fmt::format(R"(<td class="bar"><div style="width:{:.1f}%"></div></td>)",
                        100 * table.bars[row]);
  }
  return html + "</tr>\n</table>\n";
}

}  // namespace

std::string to_html(const Report& report) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "{}\n<style>{}</style>\n</head>\n<body>\n{}\n<p class=\"verdict\">{}</p>\n{}",
      element("title", report.title), kStyle, element("h1", report.title),
      escape_markup(report.verdict), facts_html(report.figures, "figures"));
  for (const Chart& chart : report.charts) html += section(chart.title, to_svg(chart));
  for (const Table& table : report.tables) html += section(table.title, table_html(table));

  std::string notes;
  for (const std::string& note : report.notes) notes += element("p", note) + '\n';
  if (!notes.empty()) html += section("Notes", notes);
  html += section("Inputs", facts_html(report.inputs, "inputs"));
  return html + fmt::format("<footer>Made by gslb-ttl {}</footer>\n</body>\n</html>\n", version());
}

}  // namespace gslb::ttl
