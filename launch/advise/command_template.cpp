#include "launch/advise/command_template.hpp"

#include <algorithm>
#include <set>

namespace numagauge {
namespace {

bool is_identifier(std::string_view text) {
  const auto is_word_letter = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) == 0 &&
         std::ranges::all_of(text, is_word_letter);
}

struct Placeholder {
  std::size_t position = 0;
  std::string name;
};

// Every "{identifier}" that is not a shell's "${identifier}".
std::vector<Placeholder> placeholders_in(const std::string& word) {
  std::vector<Placeholder> found;
  for (std::size_t open = word.find('{'); open != std::string::npos;
       open = word.find('{', open + 1)) {
    const std::size_t close = word.find('}', open);
    if (close == std::string::npos) break;
    const std::string name = word.substr(open + 1, close - open - 1);
    const bool is_variable = open > 0 && word[open - 1] == '$';
    if (is_identifier(name) && !is_variable) found.push_back({open, name});
  }
  return found;
}

// Without --set and --ranks, the command may well be no template at all.
void check_known(const std::string& name, const std::set<std::string>& known, bool is_template) {
  if (known.contains(name)) return;
  for (const std::string& meant : known) {
    const std::string lower = lower_case(name);
    if (lower == lower_case(meant) || lower + 's' == meant)
      throw InputError("nothing fills {{{}}} in the command; write {{{}}}", name, meant);
  }
  if (!is_template) return;
  throw InputError(
      "nothing fills {{{0}}} in the command; add --set {0}=V1,V2, or --set '{0}={{{0}}}' if the "
      "program is to get the braces",
      name);
}

}  // namespace

Setting Setting::parse(const std::string& text) {
  const std::size_t sign = text.find('=');
  Setting setting{text.substr(0, sign)};
  if (sign == std::string::npos || !is_identifier(setting.name))
    throw InputError("--set: '{}' is no setting; write it like BLOCK=64,128", text);
  if (setting.name == kRanksName || setting.name == kThreadsName)
    throw InputError("--set: {0} has a flag of its own; write --{0} {1}", setting.name,
                     text.substr(sign + 1));
  for (const std::string& value : split(text.substr(sign + 1), ',')) {
    if (value.empty())
      throw InputError("--set: '{}' has an empty value; write it like BLOCK=64,128", text);
    if (std::ranges::count(setting.values, value) == 0) setting.values.push_back(value);
  }
  return setting;
}

bool has_placeholder(const Words& command, const std::string& name) {
  return std::ranges::any_of(command, [&](const std::string& word) {
    return std::ranges::count(placeholders_in(word), name, &Placeholder::name) > 0;
  });
}

Words fill_in(const Words& command, const Strings& values) {
  Words filled = command;
  for (std::string& word : filled) {
    std::vector<Placeholder> last_first = placeholders_in(word);
    std::ranges::reverse(last_first);
    for (const auto& [position, name] : last_first) {
      if (values.contains(name)) word.replace(position, name.size() + 2, values.at(name));
    }
  }
  return filled;
}

void check_placeholders(const Words& command, const std::vector<Setting>& settings,
                        bool has_ranks) {
  std::set<std::string> known{kRanksName, kThreadsName};
  for (const Setting& setting : settings) {
    if (!known.insert(setting.name).second)
      throw InputError("--set names {0} twice; give its values once, as {0}=V1,V2", setting.name);
  }
  for (const std::string& word : command) {
    for (const Placeholder& placeholder : placeholders_in(word))
      check_known(placeholder.name, known, has_ranks || !settings.empty());
  }
  for (const Setting& setting : settings) {
    if (has_placeholder(command, setting.name)) continue;
    throw InputError(
        "the command has no {{{0}}} for --set to fill; write it as an argument, as in '-- {1} "
        "{{{0}}}', or for a variable put 'env {0}={{{0}}}' before the program",
        setting.name, template_text(command));
  }
}

std::string template_text(const Words& command) {
  Words shown;
  for (const std::string& word : command) {
    Strings plain;
    for (const Placeholder& placeholder : placeholders_in(word)) plain[placeholder.name] = "x";
    const std::string filled = fill_in({word}, plain).front();
    shown.push_back(shell_word(filled) == filled ? word : shell_word(word));
  }
  return join(shown, " ");
}

}  // namespace numagauge
