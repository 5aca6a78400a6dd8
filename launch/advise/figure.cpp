// The file is read backwards in blocks, so its size costs no memory, and no time either if the
// figure stands near its end. A block is split into lines only if the pattern matches within it.
#include "launch/advise/figure.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fcntl.h>
#include <pcre2.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/stop.hpp"

namespace numagauge {
namespace {

// Of a longer line, at least this much from its start is searched.
constexpr std::size_t kBlockBytes = std::size_t{256} * 1024;
constexpr std::string_view kLineEnds = "\n\r";

class FigurePattern {
 public:
  explicit FigurePattern(const std::string& text) {
    const std::string with_line_ends = "(*ANYCRLF)" + text;
    int fault = 0;
    PCRE2_SIZE where = 0;
    code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(with_line_ends.data()),
                              with_line_ends.size(), PCRE2_MULTILINE, &fault, &where, nullptr));
    if (!code_) {
      std::array<PCRE2_UCHAR, 256> message{};
      pcre2_get_error_message(fault, message.data(), message.size());
      throw InputError(
          "--metric: '{}' is no regular expression ({}); write it like 'Rate: ([0-9.]+)'", text,
          reinterpret_cast<const char*>(message.data()));
    }
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
    match_.reset(pcre2_match_data_create_from_pattern(code_.get(), nullptr));
  }

  // A search that runs into one of the library's limits rules nothing out.
  bool may_match(std::string_view lines) const { return search(lines) != PCRE2_ERROR_NOMATCH; }

  std::optional<PickedText> pick(std::string_view line) const {
    const int groups = search(line);
    if (groups < 0) return std::nullopt;
    const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(match_.get());
    // Of alternatives, each may have a group of its own.
    for (std::ptrdiff_t group = 1; group < groups; ++group) {
      const PCRE2_SIZE begin = ends[2 * group];
      const PCRE2_SIZE end = ends[2 * group + 1];
      if (begin != PCRE2_UNSET)
        return PickedText{line, begin, end, begin == ends[0], end == ends[1]};
    }
    return PickedText{line, ends[0], ends[1]};
  }

 private:
  int search(std::string_view text) const {
    return pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), 0, 0,
                       match_.get(), nullptr);
  }

  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code_{nullptr, pcre2_code_free};
  std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match_{nullptr,
                                                                             pcre2_match_data_free};
};

// A terminal's control sequences, as in "\e[1;32m", hold digits that are no part of the text.
std::string without_colours(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  while (true) {
    const std::size_t start = text.find("\033[");
    plain += text.substr(0, start);
    if (start == std::string_view::npos) return plain;
    const std::size_t last = text.find_first_not_of("0123456789;?", start + 2);
    if (last == std::string_view::npos) return plain;
    text.remove_prefix(std::isalpha(static_cast<unsigned char>(text[last])) != 0 ? last + 1 : last);
  }
}

std::optional<PrintedFigure> last_figure_in(std::string_view block, const FigurePattern& pattern) {
  const std::string plain = without_colours(block);
  std::string_view lines = plain;
  if (!pattern.may_match(lines)) return std::nullopt;
  while (!lines.empty()) {
    const std::size_t line_end = lines.find_last_of(kLineEnds);
    const bool is_first_line = line_end == std::string_view::npos;
    const auto picked = pattern.pick(is_first_line ? lines : lines.substr(line_end + 1));
    if (picked) {
      if (auto figure = read_number(*picked)) return figure;
    }
    lines = lines.substr(0, is_first_line ? 0 : line_end);
  }
  return std::nullopt;
}

std::string read_block(const Descriptor& file, std::size_t begin, std::size_t end) {
  std::string block(end - begin, '\0');
  const ssize_t count = pread(file.get(), block.data(), block.size(), static_cast<off_t>(begin));
  if (count < 0) throw Error("cannot read the program's output: {}", errno_text());
  block.resize(count);
  return block;
}

// The offset just after the block's first line end, or nothing if it has none.
std::optional<std::size_t> start_of_whole_lines(std::string_view block) {
  const std::size_t line_end = std::min(block.find('\n'), block.find('\r'));
  if (line_end == std::string_view::npos) return std::nullopt;
  return line_end + 1;
}

}  // namespace

void check_figure_pattern(const std::string& pattern) { const FigurePattern compiled(pattern); }

std::optional<PrintedFigure> find_figure(const std::string& path, const std::string& pattern) {
  const FigurePattern wanted(pattern);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  // The lines from `searched` on have been searched. No line ends between `end` and there.
  auto searched = static_cast<std::size_t>(std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0));
  std::size_t end = searched;
  while (end > 0) {
    check_stop();
    const std::size_t begin = end - std::min(end, kBlockBytes);
    std::string block = read_block(file, begin, end);
    const std::optional<std::size_t> start = begin == 0 ? 0 : start_of_whole_lines(block);
    if (start) {
      block += read_block(file, end, std::min(searched, end + kBlockBytes));
      if (auto figure = last_figure_in(std::string_view(block).substr(*start), wanted))
        return figure;
      searched = begin + *start;
    }
    end = begin;
  }
  return std::nullopt;
}

}  // namespace numagauge
