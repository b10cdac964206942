// The memory resources of `std::pmr`. The virtual functions and the members are in libstdc++'s
// order.

#include "analyzer/models/bodies/intrinsics.h"

namespace std {

enum class align_val_t : size_t {};
[[noreturn]] void __throw_bad_alloc();

}  // namespace std

void* operator new(size_t bytes, std::align_val_t alignment);
void operator delete(void* memory, size_t bytes, std::align_val_t alignment) noexcept;

namespace std::pmr {

class memory_resource {
 public:
  virtual ~memory_resource();
  virtual void* do_allocate(size_t bytes, size_t alignment) = 0;
  virtual void do_deallocate(void* memory, size_t bytes, size_t alignment) = 0;
  [[nodiscard]] virtual bool do_is_equal(const memory_resource& other) const = 0;
};

memory_resource::~memory_resource() = default;

namespace {

class HeapResource final : public memory_resource {
 public:
  void* do_allocate(size_t bytes, size_t alignment) override {
    return operator new(bytes, align_val_t{alignment});
  }
  void do_deallocate(void* memory, size_t bytes, size_t alignment) override {
    operator delete(memory, bytes, align_val_t{alignment});
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const override {
    return this == &other;
  }
};

class NullResource final : public memory_resource {
 public:
  void* do_allocate(size_t /*bytes*/, size_t /*alignment*/) override { __throw_bad_alloc(); }
  void do_deallocate(void* /*memory*/, size_t /*bytes*/, size_t /*alignment*/) override {}
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const override {
    return this == &other;
  }
};

[[clang::no_destroy]] constinit HeapResource heap;
[[clang::no_destroy]] constinit NullResource nothing;
constinit memory_resource* chosen = &heap;

}  // namespace

memory_resource* new_delete_resource() { return &heap; }
memory_resource* null_memory_resource() { return &nothing; }
memory_resource* get_default_resource() { return chosen; }

memory_resource* set_default_resource(memory_resource* resource) {
  memory_resource* earlier = chosen;
  chosen = resource != nullptr ? resource : &heap;
  return earlier;
}

// Its upstream may hand out GPU or pinned memory, so it asks for exactly what the real one does.
class monotonic_buffer_resource : public memory_resource {
 public:
  ~monotonic_buffer_resource() override;
  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* /*memory*/, size_t /*bytes*/, size_t /*alignment*/) override {}
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const override {
    return this == &other;
  }
  void _M_new_buffer(size_t bytes, size_t alignment);
  void _M_release_buffers();

 private:
  /// Kept apart from its memory, which a kernel may make unknown.
  struct Chunk {
    Chunk* earlier;
    void* memory;
    size_t bytes;
    size_t alignment;
  };

  char* next_;
  size_t room_;
  size_t next_bytes_;
  memory_resource* upstream_;
  [[maybe_unused]] void* first_buffer_;
  [[maybe_unused]] size_t first_bytes_;
  Chunk* latest_;
};

monotonic_buffer_resource::~monotonic_buffer_resource() { _M_release_buffers(); }

void* monotonic_buffer_resource::do_allocate(size_t bytes, size_t alignment) {
  if (bytes == 0) bytes = 1;
  size_t padding =
      (alignment - (reinterpret_cast<size_t>(next_) & (alignment - 1))) & (alignment - 1);
  if (room_ < bytes || room_ - bytes < padding) {
    _M_new_buffer(bytes, alignment);
    padding = 0;
  }
  next_ += padding + bytes;
  room_ -= padding + bytes;
  return next_ - bytes;
}

void monotonic_buffer_resource::_M_new_buffer(size_t bytes, size_t alignment) {
  constexpr size_t footer = 16;
  constexpr size_t granule = 64;
  constexpr size_t least_alignment = 16;
  if (bytes < next_bytes_) bytes = next_bytes_;
  if (alignment < least_alignment) alignment = least_alignment;
  bytes = (bytes + footer + granule - 1) / granule * granule;
  next_ = static_cast<char*>(upstream_->do_allocate(bytes, alignment));
  room_ = bytes - footer;
  next_bytes_ = static_cast<size_t>(static_cast<float>(next_bytes_) * 1.5F);
  auto* chunk = static_cast<Chunk*>(__vramfit_room(sizeof(Chunk)));
  *chunk = {latest_, next_, bytes, alignment};
  latest_ = chunk;
}

void monotonic_buffer_resource::_M_release_buffers() {
  for (; latest_ != nullptr; latest_ = latest_->earlier)
    upstream_->do_deallocate(latest_->memory, latest_->bytes, latest_->alignment);
}

struct pool_options {
  size_t max_blocks_per_chunk;
  size_t largest_required_pool_block;
};

// What a pool asks of its upstream is not modelled, so one other than the heap is called in any
// way.
#define POOL_RESOURCE(Name)                                                                       \
  class Name : public memory_resource {                                                           \
   public:                                                                                        \
    Name(const pool_options& options, memory_resource* upstream);                                 \
    ~Name() override;                                                                             \
    void* do_allocate(size_t bytes, size_t alignment) override;                                   \
    void do_deallocate(void* memory, size_t bytes, size_t alignment) override;                    \
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const override {                 \
      return this == &other;                                                                      \
    }                                                                                             \
    void release();                                                                               \
                                                                                                  \
   private:                                                                                       \
    [[maybe_unused]] pool_options options_{any_option(), any_option()};                           \
    memory_resource* upstream_;                                                                   \
  };                                                                                              \
  Name::Name(const pool_options&, memory_resource* upstream) : upstream_(upstream) { release(); } \
  Name::~Name() { release(); }                                                                    \
  void Name::release() {                                                                          \
    if (upstream_ != &heap) use_upstream(upstream_);                                              \
  }                                                                                               \
  void* Name::do_allocate(size_t bytes, size_t /*alignment*/) {                                   \
    release();                                                                                    \
    return malloc(bytes);                                                                         \
  }                                                                                               \
  void Name::do_deallocate(void* memory, size_t /*bytes*/, size_t /*alignment*/) {                \
    release();                                                                                    \
    free(memory);                                                                                 \
  }

namespace {

size_t any_option() { return __vramfit_any_outcome("how a pool rounds its options", 1, 1L << 32); }

void use_upstream(memory_resource* upstream) {
  constexpr long most = 1L << 48;
  const auto any = [] {
    return __vramfit_any_outcome("what a pool asks its upstream for", 0, most);
  };
  for (long count = any(); count > 0; --count) {
    const size_t bytes = any();
    const size_t alignment = any();
    void* memory = upstream->do_allocate(bytes, alignment);
    if (any() == 0) upstream->do_deallocate(memory, bytes, alignment);
  }
}

}  // namespace

POOL_RESOURCE(synchronized_pool_resource)
POOL_RESOURCE(unsynchronized_pool_resource)

}  // namespace std::pmr
