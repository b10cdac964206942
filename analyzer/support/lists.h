#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace vramfit {

/// What `convert` makes of each item.
template <class Items, class Convert>
auto mapped(const Items& items, const Convert& convert) {
  std::vector<std::remove_cvref_t<decltype(std::invoke(convert, *std::begin(items)))>> results;
  results.reserve(std::size(items));
  for (const auto& item : items) results.push_back(std::invoke(convert, item));
  return results;
}

/// Appends those of `more` that `items` lacks.
template <class T>
void append_new(const std::vector<T>& more, std::vector<T>& items) {
  for (const T& each : more) {
    if (std::ranges::find(items, each) == items.end()) items.push_back(each);
  }
}

/// In the order of their keys.
template <class Map>
auto values_in(const Map& map) {
  return mapped(map, &Map::value_type::second);
}

/// The first `most` items, or all where there are fewer.
template <class Items>
auto at_most(std::size_t most, Items& items) {
  return std::span(items).first(std::min(items.size(), most));
}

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

}  // namespace vramfit
