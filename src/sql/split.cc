#include <algorithm>
#include <utility>

#include "base/text.h"
#include "parka/sql.h"

namespace parka {
namespace {

constexpr std::size_t kOpen = std::string_view::npos;

std::size_t Past(std::string_view text, std::string_view closer, std::size_t from) {
  const std::size_t at = text.find(closer, from);
  return at == kOpen ? kOpen : at + closer.size();
}

// The length of the comment at the start of `text`; 0 if there is none, kOpen if it does not end.
std::size_t CommentLength(std::string_view text) {
  if (text.starts_with("--")) return std::min(Past(text, "\n", 2), text.size());
  return text.starts_with("/*") ? Past(text, "*/", 2) : 0;
}

// The same for a quoted string or name. A doubled quote reads as two strings, which does as well.
std::size_t QuotedLength(std::string_view text) {
  if (text.starts_with('\'') || text.starts_with('"')) return Past(text, text.substr(0, 1), 1);
  const std::size_t tag_end =
      text.starts_with('$')
          ? text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_", 1)
          : kOpen;
  return tag_end != kOpen && text[tag_end] == '$'
             ? Past(text, text.substr(0, tag_end + 1), tag_end + 1)
             : 0;
}

}  // namespace

SqlScript SplitSql(std::string_view text) {
  SqlScript script;
  bool has_code = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const std::size_t comment = CommentLength(rest);
    if (rest[0] == ';') {
      if (std::exchange(has_code, false))
        script.statements.emplace_back(Trim(text.substr(start, at - start)));
      start = at + 1;
    } else if (comment == kOpen || (comment == 0 && !Trim(rest.substr(0, 1)).empty())) {
      has_code = true;
    }
    at += std::min(rest.size(), std::max<std::size_t>({comment, QuotedLength(rest), 1}));
  }
  if (has_code) script.rest = text.substr(start);
  return script;
}

}  // namespace parka
