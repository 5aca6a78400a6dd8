#include "results/records/case_facts.hpp"

namespace numagauge {
namespace {

const Names<Distance::Span> kSpanNames{
    "class of distance",
    {"local", "same core", "same cache", "same node", "same socket", "other socket"}};
constexpr std::string_view kAfterKind = " memory, ";

}  // namespace

std::string Distance::text() const {
  if (memory_kind.empty()) return kSpanNames(span);
  return fmt::format("{}{}{}", memory_kind, kAfterKind, kSpanNames(span));
}

Distance Distance::parse(std::string_view text) {
  const std::size_t kind_end = text.find(kAfterKind);
  if (kind_end == std::string_view::npos) return {kSpanNames.parse(text)};
  return {kSpanNames.parse(text.substr(kind_end + kAfterKind.size())),
          std::string(text.substr(0, kind_end))};
}

}  // namespace numagauge
