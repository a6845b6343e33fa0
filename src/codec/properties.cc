#include "codec/properties.h"

#include <vector>

#include <arrow/util/utf8.h>

#include "base/fail.h"
#include "base/text.h"

namespace parka {
namespace {

constexpr std::string_view kBlanks = " \t\f";
constexpr std::string_view kControls = "\t\n\r\f";
constexpr std::string_view kControlLetters = "tnrf";

std::string_view SkipBlanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kBlanks), text.size()));
}

// Lines without comments, each joined to the next if it ends in an odd number of backslashes.
std::vector<std::string> LogicalLines(std::string_view text) {
  std::vector<std::string> lines;
  bool continues = false;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    std::string_view line = SkipBlanks(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    if (!continues && (line.empty() || line[0] == '#' || line[0] == '!')) continue;
    if (!continues) lines.emplace_back();
    continues = (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
    if (continues) line.remove_suffix(1);
    lines.back() += line;
  }
  return lines;
}

std::string Unescape(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    std::u16string units;
    for (; text.starts_with("\\u"); text.remove_prefix(6)) {
      const auto unit = ParseNumber<std::uint16_t>(text.substr(2, 4), 16);
      if (!unit || text.size() < 6) {
        Fail(ErrorKind::kBadInput, "a \\u escape needs four hexadecimal digits");
      }
      units += static_cast<char16_t>(*unit);
    }
    if (!units.empty()) {
      out += Check(arrow::util::UTF16StringToUTF8(units));
    } else if (text[0] == '\\' && text.size() > 1) {
      const std::size_t control = kControlLetters.find(text[1]);
      out += control == std::string_view::npos ? text[1] : kControls[control];
      text.remove_prefix(2);
    } else {
      out += text[0];
      text.remove_prefix(1);
    }
  }
  return out;
}

void AppendEscaped(std::string_view text, bool is_key, std::string& out) {
  bool is_first = true;
  for (const char16_t unit : Check(arrow::util::UTF8StringToUTF16(text))) {
    const char c = unit < 0x7F ? static_cast<char>(unit) : '\0';
    if (kControls.contains(c)) {
      out += {'\\', kControlLetters[kControls.find(c)]};
    } else if (c < 0x20) {
      out += std::format("\\u{:04X}", static_cast<unsigned>(unit));
    } else if (std::string_view("\\=:#!").contains(c) || (c == ' ' && (is_key || is_first))) {
      out += {'\\', c};
    } else {
      out += c;
    }
    is_first = false;
  }
}

}  // namespace

Properties ParseProperties(std::string_view text) {
  Properties properties;
  for (const std::string& line : LogicalLines(text)) {
    std::size_t end = 0;
    while (end < line.size() && !std::string_view("=: \t\f").contains(line[end])) {
      end += line[end] == '\\' ? 2 : 1;
    }
    std::string_view value = SkipBlanks(std::string_view(line).substr(std::min(end, line.size())));
    if (value.starts_with('=') || value.starts_with(':')) value = SkipBlanks(value.substr(1));
    properties[Unescape(line.substr(0, end))] = Unescape(value);
  }
  return properties;
}

std::string FormatProperties(const Properties& properties) {
  std::string text;
  for (const auto& [key, value] : properties) {
    AppendEscaped(key, /*is_key=*/true, text);
    AppendEscaped(value, /*is_key=*/false, text += '=');
    text += '\n';
  }
  return text;
}

std::string ValueOr(const Properties& properties, std::string_view key, std::string_view fallback) {
  const auto found = properties.find(key);
  return found == properties.end() ? std::string(fallback) : found->second;
}

std::string TakeValue(Properties& properties, const std::string& key, std::string_view fallback) {
  const auto entry = properties.extract(key);
  return std::string(entry && !Trim(entry.mapped()).empty() ? Trim(entry.mapped()) : fallback);
}

}  // namespace parka
