// A page as draw.py reads it: a title and a list of blocks, each with a "type".
#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/table.hpp"
#include "results/analysis/verdicts.hpp"

namespace numagauge {

// Each function appends a block, unless it would be empty. All text is plain; the template escapes
// it.
class Blocks {
 public:
  void heading(const std::string& words, int level = 2);
  void paragraph(const std::string& words);
  void small_print(const std::string& words);
  void list(const std::vector<std::string>& items);
  void warnings(const std::vector<std::string>& lines);
  // With a `fold`, the table is closed under those words.
  void table(const Table& table, const std::string& fold = "");
  void verdict(const Verdicts& verdicts);
  // A chart from plot_data.hpp. `name` goes into its caption and file name.
  void chart(Json chart, const std::string& name);
  void mapping(const MappingRecord& mapping);

  std::string page(const std::string& title, const std::string& subtitle) const;

 private:
  Json blocks_ = Json::array();
};

}  // namespace numagauge
