// RUN: %natively -std=c++17 %s -o %t && %t
// RUN: %check %s --args= --format json -- -std=c++17 | %flat | FileCheck %s
// CHECK: peak:{device:{min:1,max:1},pinned:{min:0,max:0}

// What a pool asks of its upstream is not known.
// RUN: %check %s --args=pool --format json -- -std=c++17 | %flat | FileCheck %s --check-prefix=POOL
// POOL: peak:{device:{min:1,max:1},pinned:{min:0,max:null}

#include <map>
#include <memory_resource>
#include <string>
#include <vector>

#include "Inputs/claims.h"

struct Counting : std::pmr::memory_resource {
  size_t held = 0;
  void* do_allocate(size_t bytes, size_t alignment) override {
    held += bytes;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* memory, size_t bytes, size_t alignment) override {
    held -= bytes;
    std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

#ifndef NATIVE
struct Pinned : Counting {
  void* do_allocate(size_t bytes, size_t) override {
    void* memory;
    cudaMallocHost(&memory, bytes);
    return memory;
  }
  void do_deallocate(void* memory, size_t, size_t) override { cudaFreeHost(memory); }
};
#endif

void fill(std::pmr::memory_resource* resource) {
  std::pmr::map<int, std::pmr::vector<int>> table(resource);
  for (int i = 0; i < 20; ++i) table[i % 3].push_back(i);
  const std::pmr::string name("a text that is too long for a short string", resource);
  EXPECT(table.size() == 3 && table[1].back() == 19 && name.size() == 42);
}

int main(int argc, char**) {
#ifndef NATIVE
  if (argc > 1) {
    Pinned pinned;
    std::pmr::unsynchronized_pool_resource pool(&pinned);
    (void)pool.allocate(100);
    return finish();
  }
#endif
  fill(std::pmr::get_default_resource());
  std::pmr::unsynchronized_pool_resource pool;
  fill(&pool);
  std::pmr::synchronized_pool_resource shared;
  fill(&shared);
  alignas(16) char room[4096];
  std::pmr::monotonic_buffer_resource on_stack(room, sizeof room, std::pmr::null_memory_resource());
  fill(&on_stack);

  Counting counting;
  {
    std::pmr::monotonic_buffer_resource arena(&counting);
    for (const size_t bytes : {1, 1000, 70}) (void)arena.allocate(bytes, 1);
    EXPECT(counting.held == 1088);
    (void)arena.allocate(3000, 256);
    (void)arena.allocate(100, 8);
    EXPECT(counting.held == 1088 + 3072 + 2368);
  }
  EXPECT(counting.held == 0);
  std::pmr::set_default_resource(&counting);
  const std::pmr::vector<int> numbers(10);
  EXPECT(counting.held == 40);
  return finish();
}
