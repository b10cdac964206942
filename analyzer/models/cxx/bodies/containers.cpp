// The parts of `std::map`, `std::list` and `std::unordered_map` that libstdc++ compiles in advance.

#include "analyzer/models/bodies/intrinsics.h"

namespace std {

// The headers only copy a node's colour, and programs see only the order of the nodes, so this is
// an AVL tree whose heights stand where the colours do. The header node alone has height 0; its
// parent is the root, and its children are the first and the last node.
struct _Rb_tree_node_base {
  int height;
  _Rb_tree_node_base* parent;
  _Rb_tree_node_base* child[2];
};

namespace {

using Node = _Rb_tree_node_base;
constexpr int left = 0;
constexpr int right = 1;

int height(const Node* node) { return node != nullptr ? node->height : 0; }

void measure(Node* node) {
  const int on_left = height(node->child[left]);
  const int on_right = height(node->child[right]);
  node->height = (on_left > on_right ? on_left : on_right) + 1;
}

Node* farthest(Node* node, int side) {
  while (node->child[side] != nullptr) node = node->child[side];
  return node;
}

Node* neighbour(Node* node, int side) {
  if (node->height == 0) return node->child[right];
  if (node->child[side] != nullptr) return farthest(node->child[side], 1 - side);
  while (node->parent->height != 0 && node->parent->child[side] == node) node = node->parent;
  return node->parent;
}

void attach(Node* parent, int side, Node* node) {
  parent->child[side] = node;
  if (node != nullptr) node->parent = parent;
}

void replace(Node* old, Node* node) {
  Node* parent = old->parent;
  if (parent->height != 0) return attach(parent, parent->child[left] == old ? left : right, node);
  parent->parent = node;
  if (node != nullptr) node->parent = parent;
}

/// Lifts the child on `side` above `node`, and returns it.
Node* rotate(Node* node, int side) {
  Node* lifted = node->child[side];
  replace(node, lifted);
  attach(node, side, lifted->child[1 - side]);
  attach(lifted, 1 - side, node);
  measure(node);
  measure(lifted);
  return lifted;
}

void balance_upwards(Node* node, const Node* header) {
  for (; node != header; node = node->parent) {
    const int before = node->height;
    measure(node);
    const int lean = height(node->child[right]) - height(node->child[left]);
    if (lean > 1 || lean < -1) {
      const int side = lean > 0 ? right : left;
      Node* heavy = node->child[side];
      if (height(heavy->child[1 - side]) > height(heavy->child[side])) rotate(heavy, 1 - side);
      node = rotate(node, side);
    }
    if (node->height == before) return;
  }
}

}  // namespace

Node* _Rb_tree_increment(Node* node) { return neighbour(node, right); }
Node* _Rb_tree_decrement(Node* node) { return neighbour(node, left); }
const Node* _Rb_tree_increment(const Node* node) {
  return neighbour(const_cast<Node*>(node), right);
}
const Node* _Rb_tree_decrement(const Node* node) {
  return neighbour(const_cast<Node*>(node), left);
}

void _Rb_tree_insert_and_rebalance(bool on_left, Node* node, Node* parent, Node& header) {
  *node = {1, parent, {nullptr, nullptr}};
  if (parent == &header) {
    header.parent = header.child[left] = header.child[right] = node;
    return;
  }
  const int side = on_left ? left : right;
  parent->child[side] = node;
  if (header.child[side] == parent) header.child[side] = node;
  balance_upwards(parent, &header);
}

Node* _Rb_tree_rebalance_for_erase(Node* node, Node& header) {
  if (header.child[left] == node) header.child[left] = neighbour(node, right);
  if (header.child[right] == node) header.child[right] = neighbour(node, left);
  Node* lowest_changed = node->parent;
  if (node->child[left] == nullptr || node->child[right] == nullptr) {
    replace(node, node->child[node->child[left] != nullptr ? left : right]);
  } else {
    Node* next = farthest(node->child[right], left);
    lowest_changed = next->parent == node ? next : next->parent;
    replace(next, next->child[right]);
    replace(node, next);
    attach(next, left, node->child[left]);
    attach(next, right, node->child[right]);
    next->height = node->height;
  }
  balance_upwards(lowest_changed, &header);
  return node;
}

template <class First, class Second>
struct pair {
  First first;
  Second second;
};

namespace __detail {

struct _List_node_base {
  _List_node_base* next;
  _List_node_base* previous;

  static void swap(_List_node_base& one, _List_node_base& other);
  void _M_transfer(_List_node_base* first, _List_node_base* last);
  void _M_reverse();
  void _M_hook(_List_node_base* position);
  void _M_unhook();
};

static void link(_List_node_base* first, _List_node_base* second) {
  first->next = second;
  second->previous = first;
}

void _List_node_base::_M_hook(_List_node_base* position) {
  link(position->previous, this);
  link(this, position);
}

void _List_node_base::_M_unhook() { link(previous, next); }

void _List_node_base::_M_transfer(_List_node_base* first, _List_node_base* last) {
  if (this == last || first == last) return;
  _List_node_base* final = last->previous;
  link(first->previous, last);
  link(previous, first);
  link(final, this);
}

void _List_node_base::_M_reverse() {
  _List_node_base* node = this;
  do {
    *node = {node->previous, node->next};
    node = node->previous;
  } while (node != this);
}

void _List_node_base::swap(_List_node_base& one, _List_node_base& other) {
  _List_node_base held;
  link(&held, &held);
  held._M_transfer(one.next, &one);
  one._M_transfer(other.next, &other);
  other._M_transfer(held.next, &held);
}

struct _Prime_rehash_policy {
  float load_factor;
  mutable size_t next_resize;

  size_t _M_next_bkt(size_t buckets) const;  // A model.
  pair<bool, size_t> _M_need_rehash(size_t buckets, size_t elements, size_t added) const;
};

pair<bool, size_t> _Prime_rehash_policy::_M_need_rehash(size_t buckets, size_t elements,
                                                        size_t added) const {
  constexpr size_t first_capacity = 11;
  size_t wanted = elements + added;
  if (wanted <= next_resize) return {false, 0};
  if (next_resize == 0 && wanted < first_capacity) wanted = first_capacity;
  const double needed = static_cast<double>(wanted) / load_factor;
  if (needed < static_cast<double>(buckets)) {
    next_resize = static_cast<size_t>(static_cast<double>(buckets) * load_factor);
    return {false, 0};
  }
  const size_t least = static_cast<size_t>(needed) + 1;
  return {true, _M_next_bkt(least > 2 * buckets ? least : 2 * buckets)};
}

}  // namespace __detail
}  // namespace std
