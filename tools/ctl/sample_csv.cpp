#include "tools/ctl/sample_csv.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/byte_order_mark.h"
#include "base/diagnostics.h"
#include "base/text.h"
#include "geo/latency/text_lines.h"
#include "tools/ctl/csv_rows.h"

namespace gslb::ctl {
namespace {

constexpr std::array<std::string_view, 4> kSampleColumns{"time", "client", "region", "ms"};
constexpr int kMostLinesAboveHeader = 50;
constexpr std::string_view kNumberMarks = ".,";
constexpr size_t kThousandsWidth = 4;  // A mark and three digits.

struct CsvHeader {
  std::array<size_t, kSampleColumns.size()> positions;
  size_t width;
  std::string_view repeated;  // The name of a column that comes twice.
};

std::optional<CsvHeader> header_in(const std::vector<std::string>& cells) {
  CsvHeader header{.width = cells.size()};
  for (size_t column = 0; column < kSampleColumns.size(); ++column) {
    const auto is_it = [&](std::string_view cell) {
      return equal_ignoring_case(without_byte_order_mark(cell), kSampleColumns[column]);
    };
    header.positions[column] = std::ranges::find_if(cells, is_it) - cells.begin();
    if (header.positions[column] == cells.size()) return std::nullopt;
    if (std::ranges::count_if(cells, is_it) > 1) header.repeated = kSampleColumns[column];
  }
  return header;
}

constexpr char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

// Nothing for the likes of 1.234 and 1,234, whose mark could also be that of thousands.
std::optional<char> decimal_mark_in(std::string_view number) {
  const size_t first = number.find_first_of(kNumberMarks);
  const size_t last = number.find_last_of(kNumberMarks);
  if (last == std::string_view::npos) return '.';
  if (first != last) return other_mark(number[first]);
  const bool may_be_thousands = last > 0 && last < kThousandsWidth && number.front() != '0' &&
                                last + kThousandsWidth == number.size();
  return may_be_thousands ? std::nullopt : std::optional(number[last]);
}

std::optional<double> parse_marked_number(std::string_view number, char decimal_mark) {
  std::string plain;
  for (size_t at = 0; at < number.size(); ++at) {
    if (number[at] != other_mark(decimal_mark)) {
      plain += number[at] == decimal_mark ? '.' : number[at];
    } else if (std::min(number.find_first_of(kNumberMarks, at + 1), number.size()) !=
               at + kThousandsWidth) {
      return std::nullopt;
    }
  }
  return parse_double(plain);
}

// How a file writes its milliseconds, by those that leave no doubt.
class Notation {
 public:
  explicit Notation(char separator) : separator_(separator) {}

  void learn(std::string_view number) {
    const std::optional<char> mark = decimal_mark_in(number);
    const std::optional<double> value = mark ? parse_marked_number(number, *mark) : std::nullopt;
    if (!value) return;
    if (number.find(*mark) == std::string_view::npos) {
      // Neither a failure's 0 or -1, nor a 5000 that has no mark itself, speaks for thousands.
      has_whole_numbers_ |= *value >= 1 && *value < 1000;
    } else if (!uses(*mark)) {
      decimal_marks_ += *mark;
    }
  }

  [[nodiscard]] std::optional<char> decimal_mark_of(std::string_view number) const {
    if (const std::optional<char> own = decimal_mark_in(number)) return own;
    const char mark = number[number.size() - kThousandsWidth];
    const char other = other_mark(mark);
    const bool may_be_decimal = uses(mark) || (mark == '.' && separator_ == ',');
    if (uses(other)) return may_be_decimal ? std::nullopt : std::optional(other);
    // Thousands would stand among smaller numbers, without a mark.
    return may_be_decimal || !has_whole_numbers_ ? std::optional(mark) : std::nullopt;
  }

 private:
  [[nodiscard]] bool uses(char mark) const {
    return decimal_marks_.find(mark) != std::string::npos;
  }

  char separator_;
  std::string decimal_marks_;
  bool has_whole_numbers_ = false;
};

Result<Time> parse_sample_time(std::string_view cell) {
  constexpr size_t kDigitsOfSeconds = 10;
  constexpr double kMostSerialDays = 1e6;
  if (const auto seconds = parse_marked_number(cell, decimal_mark_in(cell).value_or('.'))) {
    if (cell.find_first_of("eE") <= kDigitsOfSeconds) {
      return failure("{} has been rounded; save the column with all its digits", geo::cited(cell));
    }
    if (*seconds < 0 || *seconds > UINT32_MAX) {
      return failure("{} is not in Unix seconds; is it in milliseconds?", geo::cited(cell));
    }
    if (*seconds < kMostSerialDays && *seconds != std::floor(*seconds)) {
      return failure("{} looks like a spreadsheet's count of days; save the column as dates",
                     geo::cited(cell));
    }
    return Time(from_seconds(*seconds));
  }
  // RFC 3339 §5.6 allows a space. Spreadsheets drop the zone, and only differences matter here.
  std::string text(cell);
  if (const size_t space = text.find(' '); space != std::string::npos) text[space] = 'T';
  if (text.ends_with(" UTC")) text.resize(text.size() - 4);
  auto time = parse_rfc3339(text);
  if (!time) time = parse_rfc3339(text + 'Z');
  if (!time) time = parse_rfc3339(text + ":00Z");
  if (time && *time >= Time() && *time <= geo::kLatestSampleTime) return time;
  return failure("{} is not a time such as 2030-01-31T12:00:00Z or 1896091200", geo::cited(cell));
}

std::string_view without_ms(std::string_view cell) {
  return cell.ends_with("ms") ? trim(cell.substr(0, cell.size() - 2)) : cell;
}

Result<double> parse_sample_ms(std::string_view cell, const Notation& notation) {
  const std::optional<char> mark = notation.decimal_mark_of(without_ms(cell));
  if (!mark) {
    return failure(
        "the mark in {} could be for thousands or for a fraction; save the column without "
        "thousands separators, and with one kind of decimal mark",
        geo::cited(cell));
  }
  const std::optional<double> ms = parse_marked_number(without_ms(cell), *mark);
  if (ms && geo::is_round_trip(*ms)) return *ms;
  return failure("{} is not milliseconds from 0 to {}, written as 1234.5", geo::cited(cell),
                 geo::kMostSampleMs);
}

Result<geo::LatencySample> parse_sample_row(const CsvRows& row, const CsvHeader& header,
                                            const Notation& notation,
                                            std::span<const std::string> regions) {
  const std::vector<std::string>& cells = row.cells();
  if (row.has_stray_quote()) return failure("it opens a quote, and does not close it");
  if (cells.size() > header.width) {
    return failure("it has {} values, and the header {}", cells.size(), header.width);
  }
  std::array<std::string_view, kSampleColumns.size()> values;
  for (size_t column = 0; column < values.size(); ++column) {
    if (header.positions[column] < cells.size()) values[column] = cells[header.positions[column]];
    if (values[column].empty()) return failure("it has no {}", kSampleColumns[column]);
  }
  const auto time = parse_sample_time(values[0]);
  if (!time) return time.error();
  const auto client = geo::parse_client_subnet(values[1]);
  if (!client) return failure("{} is not a client's address, /24 or /48", geo::cited(values[1]));
  const auto region = std::ranges::find_if(
      regions, [&](const std::string& name) { return equal_ignoring_case(name, values[2]); });
  if (region == regions.end()) return failure("there is no region {}", geo::cited(values[2]));
  const auto ms = parse_sample_ms(values[3], notation);
  if (!ms) return ms.error();
  return geo::LatencySample{*time, *client, static_cast<geo::RegionId>(region - regions.begin()),
                            *ms};
}

// Passes over empty rows, and the headers of files that have been joined.
template <typename Visit>
void for_each_sample_row(CsvRows rows, CsvHeader header, const Visit& visit) {
  while (rows.next()) {
    if (const auto again = header_in(rows.cells()); again && again->repeated.empty()) {
      header = *again;
    } else if (!rows.cells().empty() || rows.has_stray_quote()) {
      visit(rows, header);
    }
  }
}

SampleFile read_sample_rows(const CsvRows& rows, const CsvHeader& first_header,
                            const std::string& file, std::span<const std::string> regions) {
  Notation notation(rows.separator());
  for_each_sample_row(rows, first_header, [&](const CsvRows& row, const CsvHeader& header) {
    const size_t ms = header.positions.back();
    if (ms < row.cells().size()) notation.learn(without_ms(row.cells()[ms]));
  });
  SampleFile read;
  for_each_sample_row(rows, first_header, [&](const CsvRows& row, const CsvHeader& header) {
    const auto sample = parse_sample_row(row, header, notation, regions);
    if (sample) return read.samples.push_back(*sample);
    // Spreadsheets write #N/A and the like, but in a row of full width.
    const std::vector<std::string>& cells = row.cells();
    const bool is_comment =
        !cells.empty() && cells.front().starts_with('#') && cells.size() < header.width;
    if (is_comment || ++read.bad_rows > SampleFile::kMostNamed) return;
    read.first_bad_rows.push_back(
        Diagnostic{Severity::kWarning, {file, row.line()}, sample.error().message}.to_string());
  });
  return read;
}

}  // namespace

Result<SampleFile> read_sample_csv(std::string_view text, const std::string& file,
                                   std::span<const std::string> regions) {
  if (is_marked_utf16(text)) return failure("{}: {}", file, kUtf16Advice);
  std::string_view rest = text;
  for (int line = 1; !rest.empty(); ++line) {
    if (geo::take_line(rest).size() <= SampleFile::kMaxLineBytes) continue;
    return failure("{}:{}: the line is over {} MiB", file, line, SampleFile::kMaxLineBytes >> 20);
  }
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvRows rows(without_byte_order_mark(text), separator, kSampleColumns.size());
    while (rows.next() && rows.line() <= kMostLinesAboveHeader) {
      const std::optional<CsvHeader> header = header_in(rows.cells());
      if (!header) continue;
      if (header->repeated.empty()) return read_sample_rows(rows, *header, file, regions);
      return failure("{}:{}: two columns are called {}", file, rows.line(), header->repeated);
    }
  }
  return failure("{}: it needs a header with the columns time, client, region and ms", file);
}

}  // namespace gslb::ctl
