#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace parka {

// Keys and values are UTF-8.
using Properties = std::map<std::string, std::string, std::less<>>;

// Java's properties syntax. Java writes only ASCII, so other bytes are taken as UTF-8.
Properties ParseProperties(std::string_view text);
std::string FormatProperties(const Properties& properties);

std::string ValueOr(const Properties& properties, std::string_view key,
                    std::string_view fallback = "");

// Removes the entry, and gives its value without the spaces around it. An empty one counts as none.
std::string TakeValue(Properties& properties, const std::string& key,
                      std::string_view fallback = "");

}  // namespace parka
