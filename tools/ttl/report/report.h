#pragma once

#include <string>
#include <vector>

// What a command found, in a form that can be printed, drawn or exported.
namespace gslb::ttl {

enum class Unit : uint8_t { kNumber, kShare, kSeconds };

struct Axis {
  std::string label;
  Unit unit = Unit::kNumber;
  bool logarithmic = false;  // For values above zero, in a chart that is not for the terminal.
};

struct Series {
  std::string name;
  std::string column;     // Its heading in CSV.
  std::vector<double> y;  // One for each of the chart's x.
  bool dashed = false;
};

// A labelled line across a chart, or a labelled point in it.
struct Mark {
  std::string label;
  double at = 0;
};

// An axis starts at zero, unless it is logarithmic.
struct Chart {
  std::string title;
  Axis x_axis;
  Axis y_axis;
  std::vector<double> x;
  std::vector<Series> series;
  std::vector<Mark> moments;              // Upright lines.
  std::vector<Mark> levels;               // Level lines.
  std::vector<std::string> point_labels;  // Of the first series, for a chart of few points.
  bool in_terminal = true;
};

struct Fact {
  std::string label;
  std::string value;
};

// The first column is text. The others are figures, unless `prose` says otherwise.
struct Table {
  std::string title;
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows;
  std::vector<double> bars;  // None, or one for each row, from 0 to 1.
  bool prose = false;
};

struct Report {
  std::string title;
  std::string verdict;  // The finding, in a sentence or two.
  std::vector<Fact> figures;
  std::vector<Chart> charts;
  std::vector<Table> tables;
  std::vector<std::string> notes;
  std::vector<Fact> inputs;
};

std::string to_text(const Report& report);
// One page, which needs no script and no other file.
std::string to_html(const Report& report);
// Its first chart alone.
std::string to_svg(const Report& report);
// The series of every chart that has the times of the first.
std::string to_csv(const Report& report);

}  // namespace gslb::ttl
