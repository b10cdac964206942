#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace vramfit {

/// A value that is copied only when a holder edits it while others hold it too. Not thread-safe.
template <class T>
class Shared {
 public:
  Shared() = default;
  explicit Shared(T value) : box_(new Box{1, std::move(value)}) {}
  Shared(const Shared& other) : box_(other.box_) {
    if (box_ != nullptr) ++box_->holders;
  }
  Shared(Shared&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Shared() {
    if (box_ != nullptr && --box_->holders == 0) delete box_;
  }

  [[nodiscard]] const T* get() const { return box_ != nullptr ? &box_->value : nullptr; }
  /// Null unless this is its only holder.
  [[nodiscard]] T* unshared() {
    return box_ != nullptr && box_->holders == 1 ? &box_->value : nullptr;
  }
  /// Creates the value if there is none.
  T& edit() {
    if (box_ == nullptr) {
      box_ = new Box{};
    } else if (box_->holders > 1) {
      *this = Shared(box_->value);
    }
    return box_->value;
  }

 private:
  struct Box {
    std::uint32_t holders = 1;
    T value;
  };
  Box* box_ = nullptr;
};

/// A sparse array whose copies share all that they have not changed. That makes a fork cost
/// nothing, and a merge cost only what differs.
template <class T>
class SharedTree {
 public:
  [[nodiscard]] bool is_unused() const { return first_.get() == nullptr && root_.get() == nullptr; }
  [[nodiscard]] const T* find(std::uint64_t key) const {
    const Shared<T>* found = find_slot(key);
    return found != nullptr ? found->get() : nullptr;
  }
  /// Another holder of an element that exists.
  [[nodiscard]] Shared<T> share(std::uint64_t key) const { return *find_slot(key); }

  /// Null unless the element exists and no other tree has it.
  [[nodiscard]] T* find_unshared(std::uint64_t key) {
    if (key == 0) return first_.unshared();
    if (key > last_key(height_)) return nullptr;
    Node* node = root_.unshared();
    for (unsigned level = height_; level > 0 && node != nullptr; --level) {
      node = node->children[digit(key, level)].unshared();
    }
    return node != nullptr ? node->leaves[digit(key, 0)].unshared() : nullptr;
  }

  Shared<T>& slot(std::uint64_t key) {
    if (key == 0) return first_;
    for (; key > last_key(height_); ++height_) {
      if (root_.get() == nullptr) continue;
      Shared<Node> below = std::move(root_);
      root_ = {};
      root_.edit().children[0] = std::move(below);
    }
    Node* node = &root_.edit();
    for (unsigned level = height_; level > 0; --level) {
      node = &node->children[digit(key, level)].edit();
    }
    return node->leaves[digit(key, 0)];
  }

  /// Calls `visit(key, element)` for the keys from `first` to `last`, in order.
  template <class Visit>
  void for_each(std::uint64_t first, std::uint64_t last, const Visit& visit) const {
    const auto present = [&](std::uint64_t key, const T* mine, const T*) { visit(key, *mine); };
    if (first == 0 && first_.get() != nullptr) visit(0, *first_.get());
    walk({root_.get(), height_}, {}, height_, 0, {first, last}, present);
  }

  /// Calls `visit(key, mine, theirs)` where the trees do not share an element. One may be null.
  template <class Visit>
  void for_each_difference(const SharedTree& other, const Visit& visit) const {
    if (first_.get() != other.first_.get()) visit(0, first_.get(), other.first_.get());
    walk({root_.get(), height_}, {other.root_.get(), other.height_},
         std::max(height_, other.height_), 0, {0, ~std::uint64_t{0}}, visit);
  }

 private:
  static constexpr unsigned digit_bits = 4;
  static constexpr unsigned fan_out = 1U << digit_bits;

  struct Node {
    std::array<Shared<Node>, fan_out> children;
    std::array<Shared<T>, fan_out> leaves;
  };

  /// A subtree. Seen from above its own height, it is a chain of first children.
  struct Cursor {
    const Node* node = nullptr;
    unsigned height = 0;

    [[nodiscard]] Cursor child(unsigned level, unsigned index) const {
      if (node == nullptr || height < level) return index == 0 ? *this : Cursor{};
      return {node->children[index].get(), level - 1};
    }
    [[nodiscard]] const T* leaf(unsigned index) const {
      return node != nullptr ? node->leaves[index].get() : nullptr;
    }
  };

  [[nodiscard]] const Shared<T>* find_slot(std::uint64_t key) const {
    if (key == 0) return &first_;
    if (key > last_key(height_)) return nullptr;
    const Node* node = root_.get();
    for (unsigned level = height_; level > 0 && node != nullptr; --level) {
      node = node->children[digit(key, level)].get();
    }
    return node != nullptr ? &node->leaves[digit(key, 0)] : nullptr;
  }

  static unsigned digit(std::uint64_t key, unsigned level) {
    return (key >> (level * digit_bits)) % fan_out;
  }
  static std::uint64_t last_key(unsigned height) {
    return ~std::uint64_t{0} >> (64 - (height + 1) * digit_bits);
  }

  template <class Visit>
  static void walk(Cursor mine, Cursor theirs, unsigned level, std::uint64_t base,
                   std::pair<std::uint64_t, std::uint64_t> keys, const Visit& visit) {
    if (mine.node == theirs.node) return;
    const std::uint64_t span = std::uint64_t{1} << (level * digit_bits);
    for (unsigned index = 0; index < fan_out; ++index) {
      const std::uint64_t key = base + index * span;
      if (key > keys.second || key + (span - 1) < keys.first) continue;
      if (level > 0) {
        walk(mine.child(level, index), theirs.child(level, index), level - 1, key, keys, visit);
      } else if (mine.leaf(index) != theirs.leaf(index)) {
        visit(key, mine.leaf(index), theirs.leaf(index));
      }
    }
  }

  /// Apart from the tree, since most trees hold nothing else.
  Shared<T> first_;
  Shared<Node> root_;
  unsigned height_ = 0;
};

}  // namespace vramfit
