#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <arrow/type.h>

#include "base/parallel.h"
#include "input/json_cursor.h"
#include "input/text_type.h"
#include "schema/column_names.h"
#include "schema/item_field.h"
#include "schema/limits.h"

namespace parka {

using arrow::Type;
using ondemand::json_type;

// All that was seen in one place of the values.
struct JsonNode {
  bool IsKnownAs(Type::type id) const { return known && known->id() == id; }

  std::string name;
  TypePtr known;  // In the table.
  json_type kind = json_type::null;
  bool has_null_word = false;
  bool is_double = false;  // For good, so that further numbers need no parsing.
  TextType text;
  std::vector<JsonNode> children;  // Fields, or the one node of a list's items or a map's values.
  Spellings spellings;
  Spellings by_comparable_name;
  std::optional<NameIndex> known_fields;
};

namespace {

JsonNode& ItemOf(JsonNode& node) {
  if (node.children.empty()) {
    JsonNode& item = node.children.emplace_back();
    if (node.IsKnownAs(Type::LIST) || node.IsKnownAs(Type::MAP))
      item.known = ItemField(*node.known)->type();
  }
  return node.children[0];
}

TypePtr TypeOf(const JsonNode& node, const std::string& path, const TypeHints& hints);

// The table's fields keep all but their type.
arrow::FieldVector FieldsOf(const JsonNode& node, const std::string& path, const TypeHints& hints,
                            bool only_those_seen) {
  arrow::FieldVector fields;
  if (node.known && !only_those_seen) fields = node.known->fields();
  for (const JsonNode& child : node.children) {
    const TypePtr type = TypeOf(child, path.empty() ? child.name : path + "." + child.name, hints);
    const int index = child.known ? node.known_fields->Find(child.name) : -1;
    const auto field =
        index < 0 ? arrow::field(child.name, type) : node.known->field(index)->WithType(type);
    (index < 0 || only_those_seen ? fields.emplace_back() : fields[index]) = field;
  }
  return fields;
}

TypePtr KnownTypeOf(const JsonNode& node, const std::string& path, const TypeHints& hints) {
  const TypePtr& known = node.known;
  if (known->num_fields() == 0)
    return node.text.Widen(known, DecimalMark::kPoint, NamesColumn(hints.identifiers, path));
  if (node.children.empty()) return known;
  if (known->id() == Type::STRUCT) return arrow::struct_(FieldsOf(node, path, hints, false));
  const TypePtr item = TypeOf(node.children[0], path + "[]", hints);
  return WithItemField(*known, ItemField(*known)->WithType(item));
}

TypePtr TypeOf(const JsonNode& node, const std::string& path, const TypeHints& hints) {
  if (node.known) return KnownTypeOf(node, path, hints);
  const TypePtr parsed = node.text.Choose();
  switch (node.kind) {
    case json_type::boolean:
      return arrow::boolean();
    case json_type::number:
      return parsed->id() == Type::INT64 || parsed->id() == Type::DECIMAL128 ? parsed
                                                                             : arrow::float64();
    case json_type::string: {
      const bool sorts_wrongly = parsed->id() == Type::TIMESTAMP ||
                                 (parsed->id() == Type::DATE32 && node.text.is_respelt());
      return sorts_wrongly && NamesColumn(hints.ordering, path) ? parsed : arrow::utf8();
    }
    case json_type::array:
      return arrow::list(node.children.empty() ? arrow::null()
                                               : TypeOf(node.children[0], path + "[]", hints));
    case json_type::object:
      return arrow::struct_(FieldsOf(node, path, hints, false));
    default:
      return node.has_null_word ? arrow::utf8() : arrow::null();
  }
}

// Whether a value of that kind tells anything of the node.
bool Admit(JsonNode& node, json_type kind) {
  if (kind == json_type::null) return false;
  if (!node.known) {
    if (node.kind == json_type::null) node.kind = kind;
    return kind == node.kind;
  }
  if (kind == json_type::array) return node.IsKnownAs(Type::LIST);
  if (kind == json_type::object) return node.IsKnownAs(Type::STRUCT) || node.IsKnownAs(Type::MAP);
  return node.IsKnownAs(Type::INT32) || node.IsKnownAs(Type::INT64);
}

}  // namespace

struct JsonTypeFinder::State {
  JsonNode& FieldOf(JsonNode& node, std::string_view name) {
    if (node.IsKnownAs(Type::MAP)) return ItemOf(node);
    if (const auto found = node.spellings.find(name); found != node.spellings.end())
      return node.children[found->second];
    const auto [entry, is_new] =
        node.by_comparable_name.try_emplace(ComparableName(name), node.children.size());
    node.spellings.emplace(name, entry->second);
    if (!is_new) return node.children[entry->second];
    if (++nodes > kMaxColumns) {
      Fail(ErrorKind::kBadInput,
           "there are more than {} columns; declare an object with many keys as a map in --schema",
           kMaxColumns);
    }
    if (node.known && !node.known_fields) node.known_fields.emplace(node.known->fields());
    const int index = node.known ? node.known_fields->Find(name) : -1;
    return node.children.emplace_back(
        index < 0 ? JsonNode{ToColumnName(name)}
                  : JsonNode{node.known->field(index)->name(), node.known->field(index)->type()});
  }

  void AddString(std::string_view text, JsonNode& node) const {
    // These are null among numbers, so they leave the kind open.
    if (Trim(text).empty() || IsNullWord(text) || std::ranges::contains(options.nulls, text)) {
      node.has_null_word = true;
    } else if (node.kind == json_type::number && (text == "NaN" || text.ends_with("Infinity"))) {
      node.text.AddPlainNumber(text);
    } else if (Admit(node, json_type::string)) {
      node.text.Add(text, options);
    }
  }

  void AddValue(ondemand::value& value, JsonNode& node, int depth) {
    if (depth > kMaxNesting)
      Fail(ErrorKind::kBadInput, "a value nests deeper than {} levels", kMaxNesting);
    json_type kind = value.type();
    if (kind == json_type::unknown) kind = json_type::number;
    if (kind == json_type::string) {
      AddString(value.get_string(), node);
      return;
    }
    if (!Admit(node, kind)) return;
    if (kind == json_type::number) {
      if (node.is_double) return;
      node.text.AddPlainNumber(NumberText(value));
      node.is_double = !node.known && NumberText(value).contains('.');
    } else if (kind == json_type::array) {
      for (ondemand::value item : value.get_array()) AddValue(item, ItemOf(node), depth + 1);
    } else if (kind == json_type::object) {
      std::size_t expected = 0;  // Rows mostly list their fields in the same order.
      VisitFields(value, [&](std::string_view name, ondemand::value& field) {
        const bool is_expected = expected < node.children.size() &&
                                 node.children[expected].name == name && !name.empty();
        AddValue(field, is_expected ? node.children[expected] : FieldOf(node, name), depth + 1);
        ++expected;
      });
    }
  }

  void AddNode(const JsonNode& later, JsonNode& node) {
    node.has_null_word = node.has_null_word || later.has_null_word;
    if (!node.known && !Admit(node, later.kind)) return;
    node.text.Add(later.text);
    const bool is_list = node.known ? node.IsKnownAs(Type::LIST) : node.kind == json_type::array;
    for (const JsonNode& child : later.children)
      AddNode(child, is_list ? ItemOf(node) : FieldOf(node, child.name));
  }

  const InputOptions& options;
  JsonNode root;
  int nodes = 0;
  ondemand::parser parser;
};

JsonTypeFinder::JsonTypeFinder(const TypePtr& known, const InputOptions& options)
    : state_(new State{options, {.known = known}, 0, ondemand::parser()}) {}

JsonTypeFinder::JsonTypeFinder(JsonTypeFinder&&) noexcept = default;
JsonTypeFinder::~JsonTypeFinder() = default;

void JsonTypeFinder::Add(std::string_view json) {
  VisitJson(state_->parser, json,
            [&](ondemand::value& value) { state_->AddValue(value, state_->root, 0); });
}

void JsonTypeFinder::Add(const JsonTypeFinder& later) {
  state_->AddNode(later.state_->root, state_->root);
}

TypePtr JsonTypeFinder::ValueType(const std::string& column, const TypeHints& hints) const {
  return TypeOf(state_->root, column, hints);
}

SchemaPtr JsonTypeFinder::Columns(const TypeHints& hints) const {
  return arrow::schema(FieldsOf(state_->root, "", hints, true));
}

JsonTypeFinder FindJsonTypes(const Source& source, const TypePtr& known,
                             const InputOptions& options, Executor& executor,
                             const std::function<void(std::size_t, JsonTypeFinder&)>& add) {
  JsonTypeFinder all(known, options);
  InOrder<JsonTypeFinder> parts(executor, source.parts(), executor.threads() + 1,
                                [&](std::size_t part) {
                                  JsonTypeFinder finder(known, options);
                                  AtPart(source, part, [&] { add(part, finder); });
                                  return finder;
                                });
  while (const std::optional<JsonTypeFinder> part = parts.Next())
    AtPart(source, 0, [&] { all.Add(*part); });
  return all;
}

}  // namespace parka
