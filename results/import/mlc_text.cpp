#include "results/import/mlc_text.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "results/analysis/grouping.hpp"

namespace numagauge::mlc {
namespace {

using Kind = Test::Kind;
using Words = std::vector<std::string>;

constexpr std::size_t kMostTests = 1000;
// Linux numbers its nodes below this.
constexpr int kNodeIdLimit = 1024;
// Far beyond any latency in ns or bandwidth in MB/s; it keeps sums and products finite.
constexpr double kLargestFigure = 1e12;
// MLC pads the delays of its loaded-latency table to this many digits.
constexpr std::size_t kDelayDigits = 5;

constexpr std::array<std::pair<std::string_view, Kind>, 7> kHeadings{{
    {"Measuring idle latencies", Kind::latency_matrix},
    {"Measuring Memory Bandwidths between", Kind::bandwidth_matrix},
    {"Measuring Peak Injection Memory Bandwidths", Kind::peak_injection},
    {"Measuring Peak Memory Bandwidths", Kind::peak_injection},
    {"Measuring Maximum Memory Bandwidths", Kind::max_bandwidth},
    {"Measuring Loaded Latencies", Kind::loaded_latency},
    {"Measuring cache-to-cache transfer latency", Kind::cache_to_cache},
}};

Words words_of(std::string_view line) {
  std::istringstream stream{std::string(line)};
  Words words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

// The line's words with one space between them. Web pages indent with no-break spaces, and
// people put marks around the figures that they ask about.
std::string evenly_spaced(std::string line) {
  for (const char mark : {'"', '*', '|'}) std::ranges::replace(line, mark, ' ');
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  for (std::size_t at = line.find(kNoBreakSpace); at != std::string::npos;
       at = line.find(kNoBreakSpace, at))
    line.replace(at, kNoBreakSpace.size(), kNoBreakSpace.size(), ' ');
  return join(words_of(line), " ");
}

// What follows the phrase, if the line has it.
std::optional<std::string_view> text_after(std::string_view line, std::string_view phrase) {
  const std::size_t at = line.find(phrase);
  if (at == std::string_view::npos) return std::nullopt;
  return trim(line.substr(at + phrase.size()));
}

bool has(std::string_view line, std::string_view phrase) {
  return line.find(phrase) != std::string_view::npos;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Whether a word is meant as a cell, even if it is a damaged one.
bool looks_like_cell(const std::string& word) {
  const std::size_t after_sign = word.starts_with('-') ? 1 : 0;
  return word == "-" || is_digit(word[after_sign]);
}

// The number at the start of a text such as "1800.000MiB".
std::optional<double> leading_number(std::string_view text) {
  return to_number(text.substr(0, text.find_first_not_of("0123456789.")));
}

class Reader {
 public:
  Output read(std::string_view text) {
    const char line_end = has(text, "\n") ? '\n' : '\r';
    for (const std::string& line : split(text, line_end)) {
      ++line_number_;
      read_line(evenly_spaced(line));
    }
    finish_test();
    if (output_.tests.empty()) refuse_text(text);
    return std::move(output_);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError("line {}: {}; restore that line as MLC printed it, or delete its table",
                     line_number_, cause);
  }

  [[noreturn]] void refuse_text(std::string_view text) const {
    std::string cause = "it has none of MLC's headings, such as 'Measuring idle latencies'";
    if (trim(text).empty()) cause = "it is empty";
    if (next_.invocation > 0) cause = "MLC started, but printed no table that can be imported";
    if (!output_.remarks.empty()) cause = output_.remarks.front();
    throw InputError("it holds no results of Intel MLC: {}; save them with 'sudo mlc > FILE'",
                     cause);
  }

  void read_line(const std::string& line) {
    if (read_preamble(line) || read_heading(line) || !test_) return;
    // A quoted or commented table has its heading's prefix on every line.
    std::string_view body = line;
    if (body.starts_with(prefix_)) body = trim(body.substr(prefix_.size()));
    if (body.empty()) return;
    if (has(body, "threads from each core") || has(body, "thread from each core"))
      test_->names_threads = true;
    if (has(body, "Read-only traffic")) test_->says_read_only = true;
    switch (test_->kind) {
      case Kind::latency_matrix:
      case Kind::bandwidth_matrix:
        read_grid_line(body);
        break;
      case Kind::peak_injection:
      case Kind::max_bandwidth:
        read_mix(body);
        break;
      case Kind::loaded_latency:
        read_step(body);
        break;
      case Kind::cache_to_cache:
        read_transfer(body);
        break;
      case Kind::idle_latency:
        break;
    }
  }

  // What MLC prints about itself before a test.
  bool read_preamble(const std::string& line) {
    if (const auto rest = text_after(line, "Intel(R) Memory Latency Checker")) {
      finish_test();
      next_ = {.invocation = next_.invocation + 1};
      runs_one_test_ = false;
      const Words after_dash = words_of(text_after(*rest, "- v").value_or(""));
      if (!after_dash.empty()) next_.version = after_dash.front();
    } else if (const auto parameters = text_after(line, "Command line parameters:")) {
      finish_test();
      next_.options = words_of(*parameters);
      const auto chooses_test = [](const std::string& word) { return word.starts_with("--"); };
      runs_one_test_ = std::erase_if(next_.options, chooses_test) > 0;
    } else if (const auto size = text_after(line, "Using buffer size of")) {
      next_.buffer_megabytes = leading_number(*size);
    } else {
      return false;
    }
    return true;
  }

  bool read_heading(const std::string& line) {
    for (const auto& [heading, kind] : kHeadings) {
      if (!has(line, heading)) continue;
      start_test(kind);
      prefix_ = trim(std::string_view(line).substr(0, line.find(heading)));
      return true;
    }
    // "Each iteration took 202.0 core clocks ( 80.8 ns)"
    if (const auto rest = text_after(line, "Each iteration took")) {
      start_test(Kind::idle_latency);
      const std::string_view nanoseconds = text_after(*rest, "(").value_or("");
      add_figure("", trim(nanoseconds.substr(0, nanoseconds.find("ns"))));
      finish_test();
      return true;
    }
    const auto other_test = text_after(line, "Measuring ");
    if (!other_test || !test_ || !line.starts_with(prefix_)) return false;
    if (!trim(line.substr(prefix_.size())).starts_with("Measuring ")) return false;
    finish_test();
    output_.remarks.push_back(fmt::format("line {} starts a test that is not known", line_number_));
    return true;
  }

  void start_test(Kind kind) {
    finish_test();
    if (output_.tests.size() == kMostTests)
      throw InputError("it holds more than {} of MLC's tests; split the file", kMostTests);
    test_ = next_;
    test_->kind = kind;
    test_->line = line_number_;
    grid_name_.clear();
    // What follows without a banner of its own comes from another command.
    if (runs_one_test_) next_ = {.invocation = next_.invocation, .version = next_.version};
  }

  void finish_test() {
    if (!test_) return;
    std::erase_if(test_->grids, [](const auto& named) { return !has_cells(named.second); });
    if (test_->grids.empty() && test_->figures.empty() && test_->steps.empty()) {
      output_.remarks.push_back(
          fmt::format("the {} of line {} has no figures", kTestNames(test_->kind), test_->line));
    } else {
      output_.tests.push_back(std::move(*test_));
    }
    test_.reset();
  }

  static bool has_cells(const Grid& grid) {
    return std::ranges::any_of(grid.rows, [](const auto& row) { return !row.second.empty(); });
  }

  // MLC gives every figure decimals. One without them was cut off, or is not MLC's.
  double figure(std::string_view word) const {
    const std::optional<double> value = to_number(word);
    const bool has_decimals = has(word, ".") && is_digit(word.back());
    if (!value || !has_decimals || *value <= 0 || *value > kLargestFigure) {
      constexpr std::size_t kMostShown = 20;
      refuse(fmt::format("'{}' is not a figure above zero with a decimal point",
                         word.substr(0, kMostShown)));
    }
    return *value;
  }

  void add_figure(const std::string& name, std::string_view word) {
    for (const auto& [known, value] : test_->figures) {
      if (known == name) refuse(fmt::format("'{}' is given twice in one table", name));
    }
    test_->figures.emplace_back(name, figure(word));
  }

  // Cells may be followed by a remark, which must not start like a number.
  static Words cells_of(std::string_view text) {
    Words words = words_of(text);
    words.erase(std::ranges::find_if_not(words, looks_like_cell), words.end());
    return words;
  }

  void read_grid_line(std::string_view body) {
    for (const std::string_view corner :
         {"Numa node ", "Socket ", "Writer Numa Node ", "Writer Socket "}) {
      if (!body.starts_with(corner) || !is_digit(body[corner.size()])) continue;
      start_grid(cells_of(body.substr(corner.size())), has(corner, "Socket"));
      return;
    }
    if (!test_->grids.contains(grid_name_)) return;
    Grid& grid = test_->grids.at(grid_name_);
    const Words cells = cells_of(body);
    const std::optional<int> row = cells.empty() ? std::nullopt : node_id(cells.front());
    // After other text, only a line that fits the table in every way is one of its rows.
    const bool fits = row && !grid.rows.contains(*row) && cells.size() == grid.columns.size() + 1;
    if (!row || (is_interrupted_ && !(fits && is_among(*row, grid.columns)))) {
      is_interrupted_ = true;
      return;
    }
    if (grid.rows.contains(*row)) refuse(fmt::format("the matrix has row {} twice", *row));
    if (!fits) {
      refuse(fmt::format("the row has {}, and the matrix {}", count_of(cells.size() - 1, "figure"),
                         count_of(grid.columns.size(), "column")));
    }
    std::map<int, double>& values = grid.rows[*row];
    for (std::size_t column = 0; column < grid.columns.size(); ++column) {
      if (cells[column + 1] != "-") values[grid.columns[column]] = figure(cells[column + 1]);
    }
    if (grid.rows.size() > kMostNodes) refuse_size();
  }

  void start_grid(const Words& ids, bool of_sockets) {
    if (test_->grids.contains(grid_name_)) refuse("a second matrix starts without a heading");
    if (ids.size() > kMostNodes) refuse_size();
    Grid grid{.of_sockets = of_sockets};
    for (const std::string& word : ids) {
      const std::optional<int> id = node_id(word);
      if (!id || is_among(*id, grid.columns)) refuse("the matrix's columns are not distinct nodes");
      grid.columns.push_back(*id);
    }
    test_->grids[grid_name_] = grid;
    is_interrupted_ = false;
  }

  [[noreturn]] void refuse_size() const {
    throw InputError(
        "line {}: the matrix has more than {} nodes, which is the most that can be "
        "imported",
        line_number_, kMostNodes);
  }

  static std::optional<int> node_id(const std::string& word) {
    const std::optional<std::int64_t> id = to_integer(word);
    if (!id || *id < 0 || *id >= kNodeIdLimit) return std::nullopt;
    return static_cast<int>(*id);
  }

  // "3:1 Reads-Writes : 182141.9"
  void read_mix(std::string_view body) {
    for (const std::string_view name : {"ALL Reads", "3:1 Reads-Writes", "2:1 Reads-Writes",
                                        "1:1 Reads-Writes", "Stream-triad like"}) {
      if (!body.starts_with(name)) continue;
      const std::string_view rest = trim(body.substr(name.size()));
      if (!rest.starts_with(':')) return;
      const Words words = words_of(rest.substr(1));
      add_figure(std::string(name), words.empty() ? "" : words.front());
    }
  }

  // "00002 282.14 215757.4"
  void read_step(std::string_view body) {
    const Words cells = cells_of(body);
    if (cells.empty() || cells.front().size() < kDelayDigits) return;
    const std::optional<std::int64_t> delay = to_integer(cells.front());
    if (!delay || *delay > INT32_MAX) return;
    if (cells.size() != 3) refuse("the row must have a delay, a latency and a bandwidth");
    if (std::ranges::count(test_->steps, *delay, &LoadStep::delay) > 0)
      refuse(fmt::format("the table has the delay {} twice", *delay));
    constexpr std::size_t kMostSteps = 1000;
    if (test_->steps.size() == kMostSteps)
      refuse(fmt::format("the table has over {} rows", kMostSteps));
    test_->steps.push_back({static_cast<int>(*delay), figure(cells[1]), figure(cells[2])});
  }

  void read_transfer(std::string_view body) {
    for (const std::string state : {"HIT", "HITM"}) {
      const auto rest = text_after(body, fmt::format("Local Socket L2->L2 {} latency", state));
      if (rest) add_figure(state, rest->substr(0, rest->find(' ')));
    }
    for (const char* home : {"writer", "reader"}) {
      if (has(body, fmt::format("homed in {}", home))) grid_name_ = home;
    }
    if (!grid_name_.empty()) read_grid_line(body);
  }

  Output output_;
  int line_number_ = 0;
  Test next_;                   // what the banner and the lines after it say of the next tests
  bool runs_one_test_ = false;  // the command line chose a test
  std::optional<Test> test_;    // the one being read
  std::string prefix_;
  std::string grid_name_;
  bool is_interrupted_ = false;  // other text has come since the grid's first line
};

}  // namespace

Output read_output(std::string_view text) {
  if (has(text, std::string_view("\0", 1)))
    throw InputError("it is not text; name the file in which MLC's output was saved");
  return Reader().read(text);
}

}  // namespace numagauge::mlc
