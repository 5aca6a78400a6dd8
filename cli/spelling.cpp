#include "cli/spelling.hpp"

#include <algorithm>
#include <filesystem>
#include <span>

namespace numagauge::cli {
namespace {

bool is_flag(const std::string& word) { return word.starts_with("--") && word.size() > 2; }

bool starts_with_digit(std::string_view word) { return word.find_first_of("0123456789") == 0; }

// "4", "2-4", "1,2", "30m" or "1.5GiB", but not "7z" or "2026-runs".
bool is_quantity(std::string_view word) {
  const std::size_t unit = word.find_first_not_of("0123456789.,-");
  return starts_with_digit(word) && (unit == std::string_view::npos || is_unit(word.substr(unit)));
}

// What joins `word` to the value before it, if it belongs to that value and is no operand.
std::optional<std::string> joint_between(const std::string& value, const std::string& word,
                                         const Option& option) {
  if (word.starts_with('-')) return std::nullopt;
  const bool is_list = option.value == "LIST";
  if (is_list && (value.ends_with(',') || word.starts_with(','))) return "";
  std::error_code ignored;
  if (!starts_with_digit(value) || std::filesystem::exists(word, ignored)) return std::nullopt;
  const bool is_in_shape = word == "x" || (value.ends_with('x') && starts_with_digit(word));
  if (is_unit(word) || is_in_shape) return "";
  if (!is_quantity(word)) return std::nullopt;
  if (is_list) return ",";
  // "1h 30m" is one time, but "3 4" is not 34.
  const bool ends_in_unit = is_quantity(value) && !to_number(value);
  return ends_in_unit ? std::optional<std::string>("") : std::nullopt;
}

void check_one_word(const Option& option, const std::string& value,
                    std::span<const std::string> following) {
  std::string meant = value;
  for (const std::string& word : following) {
    const std::optional<std::string> joint = joint_between(meant, word, option);
    if (!joint) break;
    meant += *joint + word;
  }
  if (meant == value) return;
  throw InputError("--{0} takes its value as one word; write --{0} {1}", option.name,
                   shell_word(meant));
}

void settle_flags(std::vector<std::string>& words, const Command& command) {
  std::map<std::string, Option> options{{"--help", Option{}}};
  for (const Option& option : command.options) options["--" + option.name] = option;
  std::vector<std::string> flags;
  for (const auto& [flag, option] : options) flags.push_back(flag);

  for (std::size_t index = 0; index < words.size() && words[index] != "--"; ++index) {
    const std::size_t sign = words[index].find('=');
    const std::string flag = known_spelling(words[index].substr(0, sign), flags);
    if (!is_flag(flag)) continue;
    if (!options.contains(flag)) throw InputError("{}", unknown_name("option", flag, flags));
    words[index].replace(0, sign, flag);
    const Option& option = options.at(flag);
    if (option.is_switch()) continue;

    const bool value_follows = sign == std::string::npos;
    if (value_follows) ++index;
    if (value_follows && (index == words.size() || is_flag(words[index])))
      throw InputError("{} needs a value: {} {}", flag, flag, option.value);
    const std::string value = value_follows ? words[index] : words[index].substr(sign + 1);
    if (!option.takes_several()) check_one_word(option, value, std::span(words).subspan(index + 1));
  }
}

}  // namespace

const Command* settle_spelling(std::vector<std::string>& words, const std::vector<Command>& all) {
  if (words.empty() || words.front().starts_with('-')) return nullptr;
  std::vector<std::string> names;
  for (const Command& command : all) names.push_back(command.name);
  words.front() = known_spelling(words.front(), names);
  const auto command = std::ranges::find(all, words.front(), &Command::name);
  if (command == all.end()) throw InputError("{}", unknown_name("command", words.front(), names));
  settle_flags(words, *command);
  return &*command;
}

}  // namespace numagauge::cli
