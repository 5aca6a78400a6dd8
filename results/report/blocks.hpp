// A page as draw.py reads it: a title and a list of blocks, each with a "type".
#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/table.hpp"
#include "results/analysis/verdicts.hpp"
#include "results/compare/acceptance.hpp"
#include "results/health/health.hpp"

namespace numagauge {

// Each function appends a block, unless it would be empty. All text is plain; the template escapes
// it.
class Blocks {
 public:
  // Headings of levels 1 and 2, and boxes of level 2, make up the table of contents.
  void heading(const std::string& words, int level = 2);
  void paragraph(const std::string& words);
  void small_print(const std::string& words);
  void list(const std::vector<std::string>& items);
  void warnings(const std::vector<std::string>& lines);
  // With a `fold`, the table is closed under those words, together with its legend.
  void table(const Table& table, const std::string& fold = "", const std::string& legend = "");
  void verdict(const Verdicts& verdicts, const std::string& title = "Verdict", int level = 2);
  void machine(const Health& health);
  // A row for each, in this order.
  void hosts(const std::vector<Acceptance>& outcomes);
  // A chart from plot_data.hpp. `name` goes into its caption and file name.
  void chart(Json chart, const std::string& name);
  void mapping(const MappingRecord& mapping);
  // On a page of two runs, the pictures that follow are "before" or "after".
  void begin_side(const std::string& side) { side_ = side; }

  // Without a footer, the page ends by saying what its figures and whiskers are.
  std::string page(const std::string& title, const std::string& subtitle,
                   const std::string& footer = "") const;

 private:
  Json blocks_ = Json::array();
  std::string side_;
};

}  // namespace numagauge
