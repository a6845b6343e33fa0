#include <algorithm>
#include <map>
#include <optional>

#include <arrow/type.h>

#include "input/json_cursor.h"
#include "input/text_type.h"
#include "schema/limits.h"

namespace parka {
namespace {

using ondemand::json_type;

struct Node {
  std::string name;
  json_type kind = json_type::null;
  TextType text;
  std::vector<Node> children;
  std::map<std::string, std::size_t, std::less<>> index_of;
};

void AddValue(ondemand::value& value, Node& node, int depth, int& nodes) {
  if (depth > kMaxNesting)
    Fail(ErrorKind::kBadInput, "a value nests deeper than {} levels", kMaxNesting);
  json_type kind = value.type();
  if (kind == json_type::unknown) kind = json_type::number;
  if (node.kind == json_type::null) node.kind = kind;
  if (kind != node.kind) return;

  if (kind == json_type::number) {
    node.text.Add(NumberText(value));
  } else if (kind == json_type::string) {
    node.text.Add(value.get_string());
  } else if (kind == json_type::array) {
    node.children.resize(1);
    for (ondemand::value item : value.get_array())
      AddValue(item, node.children[0], depth + 1, nodes);
  } else if (kind == json_type::object) {
    for (ondemand::field field : value.get_object()) {
      const std::string_view name = field.unescaped_key();
      auto found = node.index_of.find(name);
      if (found == node.index_of.end()) {
        if (++nodes > kMaxColumns) {
          Fail(ErrorKind::kBadInput,
               "there are more than {} columns; declare an object with many keys as a map in "
               "--schema",
               kMaxColumns);
        }
        found = node.index_of.emplace(name, node.children.size()).first;
        node.children.push_back({found->first});
      }
      AddValue(field.value(), node.children[found->second], depth + 1, nodes);
    }
  }
}

TypePtr TypeOf(const Node& node, const std::string& path, const TypeHints& hints) {
  const TypePtr parsed = node.text.Choose();
  switch (node.kind) {
    case json_type::boolean:
      return arrow::boolean();
    case json_type::number:
      return parsed->id() == arrow::Type::INT64 || parsed->id() == arrow::Type::DECIMAL128
                 ? parsed
                 : arrow::float64();
    case json_type::string:
      return parsed->id() == arrow::Type::TIMESTAMP && std::ranges::contains(hints.ordering, path)
                 ? parsed
                 : arrow::utf8();
    case json_type::array:
      return arrow::list(TypeOf(node.children[0], path + "[]", hints));
    case json_type::object: {
      arrow::FieldVector fields;
      for (const Node& child : node.children) {
        fields.push_back(arrow::field(
            child.name, TypeOf(child, path.empty() ? child.name : path + "." + child.name, hints)));
      }
      return arrow::struct_(fields);
    }
    default:
      return arrow::null();
  }
}

}  // namespace

struct JsonTypeFinder::State {
  Node root{.kind = json_type::object};
  int nodes = 0;
  ondemand::parser parser;
};

JsonTypeFinder::JsonTypeFinder() : state_(std::make_unique<State>()) {}

JsonTypeFinder::~JsonTypeFinder() = default;

void JsonTypeFinder::Add(std::string_view json) {
  VisitJson(state_->parser, json,
            [&](ondemand::value& row) { AddValue(row, state_->root, 0, state_->nodes); });
}

TypePtr JsonTypeFinder::RowType(const TypeHints& hints) const {
  return TypeOf(state_->root, "", hints);
}

}  // namespace parka
