#pragma once

#include <functional>
#include <map>
#include <type_traits>
#include <utility>
#include <vector>

namespace vramfit::bloat {

/// `std::stable_sort`, which Clang warns about in libstdc++ 12.
template <class T, class Compare, class KeyOf>
void sort_stably(std::vector<T>& items, Compare compare, KeyOf key_of) {
  using SortKey = std::remove_cvref_t<std::invoke_result_t<KeyOf, const T&>>;
  std::multimap<SortKey, T, Compare> sorted(compare);
  for (T& item : items) {
    SortKey key = std::invoke(key_of, item);
    sorted.emplace(std::move(key), std::move(item));
  }
  items.clear();
  for (auto& [key, item] : sorted) items.push_back(std::move(item));
}

}  // namespace vramfit::bloat
