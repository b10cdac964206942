#include "analyzer/advice/trees.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "analyzer/support/lists.h"

namespace vramfit::advice {
namespace {

constexpr std::size_t most_children = 24;
constexpr std::size_t most_frames = 24;

Node& child_of(Node& parent, const std::string& name, const Location& where = {}) {
  const auto known = std::ranges::find_if(parent.children, [&](const Node& each) {
    return each.name == name && each.where == where && !each.children.empty();
  });
  return known != parent.children.end() ? *known
                                        : parent.children.emplace_back(Node{name, 0, where});
}

Node leaf_of(const Holding& holding) {
  Node leaf{holding.name(), holding.bytes(), holding.site.where, holding.growth.formula};
  if (holding.count() > 1) leaf.name += fmt::format(" ({} allocations)", holding.count());
  return leaf;
}

/// `model` and `model.acts`, of `model.acts.att`.
std::vector<std::string> holders_of(const std::string& name) {
  std::vector<std::string> holders;
  int depth = 0;
  for (std::size_t i = 1; i < name.size(); ++i) {
    depth += int{name[i] == '[' || name[i] == '('} - int{name[i] == ']' || name[i] == ')'};
    if (depth == 0 && (name[i] == '.' || name.compare(i, 2, "->") == 0))
      holders.push_back(name.substr(0, i));
  }
  return holders;
}

void add_by_owner(const Holding& holding, Node& root) {
  Node* parent = &root;
  for (const std::string& holder : holders_of(holding.site.title()))
    parent = &child_of(*parent, "`" + holder + "`");
  Node leaf = leaf_of(holding);
  leaf.children = mapped(holding.parts, [](const ArenaPart& part) {
    return Node{part.label(), part.bytes, {}, part.growth.formula};
  });
  parent->children.push_back(std::move(leaf));
}

void add_by_calls(const Holding& holding, Node& root) {
  const auto add = [&](const Site& site, Node leaf) {
    Node* parent = &root;
    Location call;
    for (const Frame& frame : site.path | std::views::reverse | std::views::take(most_frames)) {
      parent = &child_of(*parent, "`" + frame.function + "`", std::exchange(call, frame.where));
      if (frame.where == site.where) break;
    }
    parent->children.push_back(std::move(leaf));
  };
  if (holding.by_calls.empty()) add(holding.site, leaf_of(holding));
  for (const auto& [site, bytes] : holding.by_calls) add(site, {holding.name(), bytes, site.where});
}

void add_by_input(const Holding& holding, Node& root) {
  const auto add = [&](const std::string& name, const Growth& growth, Integer bytes) {
    if (!growth.is_known())
      child_of(root, "no formula is known").children.push_back({name, bytes, holding.site.where});
    for (const Growth::Term& term : growth.terms) {
      child_of(root, term.factor.empty() ? "none of the inputs" : "`" + term.factor + "`")
          .children.push_back(
              {growth.terms.size() > 1 ? "some of " + name : name, term.bytes, holding.site.where});
    }
  };
  const auto is_known = [](const ArenaPart& part) { return part.growth.is_known(); };
  // Parts say more, unless none of them follows an input.
  if (holding.parts.empty() || holding.growth.formula.empty() ||
      !std::ranges::all_of(holding.parts, is_known))
    return add(holding.name(), holding.growth, holding.bytes());
  for (const ArenaPart& part : holding.parts) add(part.label(), part.growth, part.bytes);
}

/// Adds up, sorts, and folds the smallest children into one.
void settle(Node& node) {
  if (node.children.empty()) return;
  node.bytes = 0;
  for (Node& child : node.children) {
    settle(child);
    node.bytes += child.bytes;
  }
  sort_stably(node.children, std::greater(), &Node::bytes);
  if (node.children.size() <= most_children + 1) return;
  Node rest{fmt::format("{} more", node.children.size() - most_children)};
  for (const Node& child : std::span(node.children).subspan(most_children))
    rest.bytes += child.bytes;
  node.children.resize(most_children);
  node.children.push_back(std::move(rest));
}

/// A holder of one thing is in that thing's name already.
void drop_lone_holders(Node& node) {
  for (Node& child : node.children) {
    while (child.children.size() == 1 && child.where.file.empty())
      child = Node(std::move(child.children.front()));
    drop_lone_holders(child);
  }
}

}  // namespace

Trees trees_of(const std::vector<Holding>& holdings) {
  Trees trees;
  for (const Holding& holding : holdings) {
    if (holding.bytes() == 0) continue;
    add_by_owner(holding, trees.by_owner);
    add_by_calls(holding, trees.by_calls);
    add_by_input(holding, trees.by_input);
  }
  const auto has_formula = [](const Holding& each) { return !each.growth.formula.empty(); };
  if (std::ranges::none_of(holdings, has_formula)) trees.by_input = {};
  drop_lone_holders(trees.by_owner);
  for (Node* root : {&trees.by_owner, &trees.by_calls, &trees.by_input}) settle(*root);
  return trees;
}

}  // namespace vramfit::advice
