// The stream classes: how they are built, their state and their buffers. Reading and writing are
// models. Sizes and the places of bases are libstdc++'s, since programs embed and derive from
// these.

#include "analyzer/models/cxx/bodies/std_types.h"
#include "analyzer/models/cxx/bodies/stream_layout.h"

using vramfit::models::BufferFields;
using vramfit::models::BufferKind;
using vramfit::models::IosFields;

namespace std {

enum _Ios_Openmode : int { Plain = 0, Append = 1, AtEnd = 2, Output = 16 };
enum _Ios_Iostate : int { Good = 0, Bad = 1, End = 2, Failed = 4 };

struct Position {
  long offset;
  long conversion_state;
};

class ios_base {
 public:
  class __attribute__((abi_tag("cxx11"))) failure : public system_error {
   public:
    using system_error::system_error;
    ~failure() override;
  };

  ios_base();
  virtual ~ios_base();

  IosFields fields;
  char unused[200 - sizeof(IosFields)];
  locale own_locale;  // Where the inline `getloc` looks.
  char rest[48];
};

ios_base::ios_base() { fields.has_locale = !own_locale.is_classic(); }
ios_base::~ios_base() = default;
ios_base::failure::~failure() = default;

[[noreturn]] void __throw_ios_failure(const char* text) { throw ios_base::failure(text); }

template <class T>
void swap_bytes(T& one, T& other) {
  char spare[sizeof(T)];
  __builtin_memcpy(spare, static_cast<void*>(&one), sizeof spare);
  __builtin_memcpy(static_cast<void*>(&one), static_cast<void*>(&other), sizeof spare);
  __builtin_memcpy(static_cast<void*>(&other), spare, sizeof spare);
}

template <class Char, class Traits>
class basic_ostream;

template <class Char, class Traits>
class basic_streambuf {
 public:
  basic_streambuf() {}
  virtual ~basic_streambuf() = default;
  basic_streambuf* pubsetbuf(Char* /*room*/, long /*size*/) {
    // A file reads the same through any buffer, but a string's text is replaced.
    if (fields.kind == BufferKind::Text) fields.own_vtable = nullptr;
    return this;
  }

  BufferFields fields;
  char rest[56 - sizeof(BufferFields)];

 protected:
  void claim(BufferKind kind) {
    fields.own_vtable = *reinterpret_cast<void**>(this);
    fields.kind = kind;
  }
};

template <class Char, class Traits>
class basic_ios : public ios_base {
 public:
  using Buffer = basic_streambuf<Char, Traits>;

  basic_ios() {}
  ~basic_ios() override = default;
  void init(Buffer* buffer) {
    fields.buffer = buffer;
    fields.state = buffer != nullptr ? Good : Bad;
  }

  explicit operator bool() const { return !fail(); }
  bool operator!() const { return fail(); }
  [[nodiscard]] bool good() const { return fields.state == Good; }
  [[nodiscard]] bool eof() const { return (fields.state & End) != 0; }
  [[nodiscard]] bool fail() const { return (fields.state & (Bad | Failed)) != 0; }
  [[nodiscard]] bool bad() const { return (fields.state & Bad) != 0; }
  [[nodiscard]] int rdstate() const { return fields.state; }
  void setstate(_Ios_Iostate bits) { clear(static_cast<_Ios_Iostate>(fields.state | bits)); }
  void clear(_Ios_Iostate state) {
    fields.state = state;
    if (fields.exceptions != 0 && (fields.exceptions & state) != 0) fields.raise();
  }

  [[nodiscard]] int exceptions() const { return fields.exceptions; }
  void exceptions(_Ios_Iostate bits) {
    fields.exceptions = bits;
    fields.raise = [] { __throw_ios_failure("basic_ios::clear"); };
    setstate(Good);
  }

  [[nodiscard]] Buffer* rdbuf() const { return static_cast<Buffer*>(fields.buffer); }
  Buffer* rdbuf(Buffer* buffer) {
    Buffer* old = rdbuf();
    init(buffer);
    return old;
  }

  [[nodiscard]] Char fill() const { return fields.fill; }
  Char fill(Char byte) {
    const Char old = fields.fill;
    fields.fill = byte;
    return old;
  }

  basic_ios& copyfmt(const basic_ios& other) {
    IosFields format = other.fields;
    format.state = fields.state;
    format.buffer = fields.buffer;
    fields = format;
    own_locale = other.own_locale;
    return *this;
  }

  void swap(basic_ios& other) noexcept {
    swap_bytes(fields, other.fields);
    swap_bytes(fields.buffer, other.fields.buffer);
    swap_bytes(own_locale.facets, other.own_locale.facets);
  }
  void move(basic_ios& other) { copyfmt(other).fields.state = other.fields.state; }

  locale imbue(const locale& chosen) {
    locale old = own_locale;
    own_locale = chosen;
    fields.has_locale = !chosen.is_classic();
    return old;
  }

  [[nodiscard]] Char widen(char byte) const { return byte; }
  [[nodiscard]] char narrow(Char byte, char /*otherwise*/) const { return byte; }
  basic_ostream<Char, Traits>* tie(basic_ostream<Char, Traits>* /*other*/) { return nullptr; }
};

template <class Char, class Traits>
class basic_ostream : public virtual basic_ios<Char, Traits> {
 public:
  basic_ostream() {}
  explicit basic_ostream(basic_streambuf<Char, Traits>* buffer) { this->init(buffer); }
  ~basic_ostream() override {}
  Position tellp() { return {__vramfit_write_position(this), 0}; }
};

template <class Char, class Traits>
class basic_istream : public virtual basic_ios<Char, Traits> {
 public:
  basic_istream() {}
  explicit basic_istream(basic_streambuf<Char, Traits>* buffer) { this->init(buffer); }
  ~basic_istream() override {}
  Position tellg() { return {__vramfit_read_position(this), 0}; }
  [[nodiscard]] long gcount() const { return this->fields.last_count; }

  long unused;
};

template <class Char, class Traits>
class basic_iostream : public basic_istream<Char, Traits>, public basic_ostream<Char, Traits> {
 public:
  basic_iostream() {}
  explicit basic_iostream(basic_streambuf<Char, Traits>* buffer) { this->init(buffer); }
  ~basic_iostream() override {}
};

template <class Char, class Traits>
class basic_filebuf : public basic_streambuf<Char, Traits> {
 public:
  basic_filebuf() { this->claim(BufferKind::File); }
  ~basic_filebuf() override {}
  [[nodiscard]] bool is_open() const { return this->fields.is_open != 0; }
  basic_filebuf* open(const char* path, _Ios_Openmode mode) {
    if (is_open()) return nullptr;
    this->fields.is_open = __vramfit_open_file(cursor, path, mode);
    return is_open() ? this : nullptr;
  }
  basic_filebuf* close() {
    const bool was_open = is_open();
    this->fields.is_open = 0;
    __builtin_memset(cursor, 0, sizeof cursor);
    return was_open ? this : nullptr;
  }
  void swap(basic_filebuf& other) noexcept {
    swap_bytes(this->fields, other.fields);
    swap_bytes(cursor, other.cursor);
  }
  void reset() { close(); }

  char cursor[32] = {};  // At `file_cursor_offset`.
  char unused[144];
};

#define MOVING_MEMBERS(Name)              \
  Name(Name&& other) {                    \
    this->init(&buffer_);                 \
    this->move(other);                    \
    buffer_.swap(other.buffer_);          \
  }                                       \
  Name& operator=(Name&& other) {         \
    swap(other);                          \
    other.buffer_.reset();                \
    return *this;                         \
  }                                       \
  void swap(Name& other) noexcept {       \
    basic_ios<Char, Traits>::swap(other); \
    buffer_.swap(other.buffer_);          \
  }

#define FILE_STREAM(Name, Base, own_mode)                                                    \
  template <class Char, class Traits>                                                        \
  class Name : public Base<Char, Traits> {                                                   \
   public:                                                                                   \
    Name() { this->init(&buffer_); }                                                         \
    Name(const char* path, _Ios_Openmode mode) {                                             \
      this->init(&buffer_);                                                                  \
      open(path, mode);                                                                      \
    }                                                                                        \
    Name(const string& path, _Ios_Openmode mode) {                                           \
      this->init(&buffer_);                                                                  \
      open(path, mode);                                                                      \
    }                                                                                        \
    MOVING_MEMBERS(Name)                                                                     \
    ~Name() override {}                                                                      \
    void open(const char* path, _Ios_Openmode mode) {                                        \
      this->clear(buffer_.open(path, _Ios_Openmode(mode | (own_mode))) != nullptr ? Good     \
                                                                                  : Failed); \
    }                                                                                        \
    void open(const string& path, _Ios_Openmode mode) { open(path.data, mode); }             \
    void close() { this->setstate(buffer_.close() != nullptr ? Good : Failed); }             \
    bool is_open() { return buffer_.is_open(); }                                             \
    [[nodiscard]] bool is_open() const { return buffer_.is_open(); }                         \
    [[nodiscard]] const void* rdbuf() const { return &buffer_; }                             \
                                                                                             \
   private:                                                                                  \
    basic_filebuf<Char, Traits> buffer_;                                                     \
  };                                                                                         \
  template class Name<char, char_traits<char>>;

#define STRING_STREAM(Name, Base)                                                                \
  template <class Char, class Traits, class Allocator>                                           \
  class Name : public Base<Char, Traits> {                                                       \
   public:                                                                                       \
    Name() { this->init(&buffer_); }                                                             \
    explicit Name(_Ios_Openmode mode) : buffer_(mode) { this->init(&buffer_); }                  \
    Name(const string& text, _Ios_Openmode mode) : buffer_(text, mode) { this->init(&buffer_); } \
    Name(string&& text, _Ios_Openmode mode) : buffer_(text, mode) { this->init(&buffer_); }      \
    MOVING_MEMBERS(Name)                                                                         \
    ~Name() override {}                                                                          \
    void str(const string& text) { buffer_.str(text); }                                          \
    void str(string&& text) { buffer_.str(text); }                                               \
    [[nodiscard]] const void* rdbuf() const { return &buffer_; }                                 \
                                                                                                 \
   private:                                                                                      \
    basic_stringbuf<Char, Traits, Allocator> buffer_;                                            \
  };                                                                                             \
  template class Name<char, char_traits<char>, allocator<char>>;

template class basic_streambuf<char, char_traits<char>>;
template class basic_ios<char, char_traits<char>>;
template class basic_ostream<char, char_traits<char>>;
template class basic_istream<char, char_traits<char>>;
template class basic_iostream<char, char_traits<char>>;
template class basic_filebuf<char, char_traits<char>>;

FILE_STREAM(basic_ifstream, basic_istream, Plain)
FILE_STREAM(basic_ofstream, basic_ostream, Output)
FILE_STREAM(basic_fstream, basic_iostream, Plain)

inline namespace __cxx11 {

template <class Char, class Traits, class Allocator>
class basic_stringbuf : public basic_streambuf<Char, Traits> {
 public:
  basic_stringbuf() : basic_stringbuf(Plain) {}
  explicit basic_stringbuf(_Ios_Openmode mode) : mode_(mode) {
    // Memory that is never written costs the analysis nothing.
    this->fields.text = static_cast<char*>(__vramfit_room(size_t{1} << 31));
    this->claim(BufferKind::Text);
  }
  basic_stringbuf(const string& text, _Ios_Openmode mode) : basic_stringbuf(mode) { str(text); }
  ~basic_stringbuf() override {}

  void str(const string& text) {
    BufferFields& own = this->fields;
    __builtin_memcpy(own.text, text.data, text.size);
    own.size = static_cast<long>(text.size);
    own.read_at = 0;
    own.write_at = (mode_ & (Append | AtEnd)) != 0 ? own.size : 0;
  }
  void swap(basic_stringbuf& other) noexcept {
    swap_bytes(this->fields, other.fields);
    swap_bytes(mode_, other.mode_);
  }
  void reset() { this->fields.size = this->fields.read_at = this->fields.write_at = 0; }

 private:
  _Ios_Openmode mode_;
  [[maybe_unused]] char unused_[36];
};

template class basic_stringbuf<char, char_traits<char>, allocator<char>>;

STRING_STREAM(basic_istringstream, basic_istream)
STRING_STREAM(basic_ostringstream, basic_ostream)
STRING_STREAM(basic_stringstream, basic_iostream)

}  // namespace __cxx11

static_assert(sizeof(basic_ios<char, char_traits<char>>) == 264);
static_assert(sizeof(basic_fstream<char, char_traits<char>>) == 528);
static_assert(sizeof(basic_stringstream<char, char_traits<char>, allocator<char>>) == 392);

}  // namespace std

// The console streams are plain data, so that they are ready before any constructor runs.
namespace {

struct ConsoleBuffer {
  const void* vtable = nullptr;
  BufferFields fields;
};

ConsoleBuffer console_buffer;

/// A vtable begins three entries after the offset of the virtual base.
template <long base_offset>
constexpr long console_vtable[4] = {base_offset};

}  // namespace

template <long words_before_base>
struct Console {
  const long* own[words_before_base] = {console_vtable<8 * words_before_base> + 3};
  const void* base_vtable = nullptr;
  IosFields fields{.buffer = &console_buffer};
  char unused[200 - sizeof(IosFields)] = {};
  const void* facets = &std::locale::classic_facets;
  char rest[48] = {};
};

constinit Console<2> console_in asm("_ZSt3cin");
constinit Console<1> console_out asm("_ZSt4cout");
constinit Console<1> console_error asm("_ZSt4cerr");
constinit Console<1> console_log asm("_ZSt4clog");
