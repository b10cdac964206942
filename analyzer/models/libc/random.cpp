// glibc's random numbers. A generator's state is its seed and the count of numbers drawn, so that a
// summarised loop, which adds to the count like to any counter, leaves it known.

#include <array>
#include <bit>
#include <cstdlib>
#include <tuple>

#include "analyzer/models/pass_state.h"
#include "analyzer/models/support.h"
#include "analyzer/models/tables.h"

namespace vramfit::models {
namespace {

/// `rand` and `random`: each word is the sum of those 31 and 3 before it.
class Additive {
 public:
  static constexpr Integer state_offset = 0;
  static constexpr const char* assumption = "`rand` and `random` give glibc's sequence";

  std::uint64_t at(std::uint64_t seed, std::uint64_t count) {
    constexpr std::uint64_t longest_walk = 20'000;
    // glibc throws the first 310 away.
    const std::uint64_t wanted = count + 310;
    if (seed != seed_ || wanted < next_ || wanted - next_ > longest_walk) jump(seed, wanted);
    while (next_ < wanted) step();
    return step() >> 1U;
  }

 private:
  static constexpr unsigned degree = 31;
  static constexpr unsigned tap = degree - 3;
  using Words = std::array<std::uint32_t, degree>;

  /// Of polynomials, modulo that of the recurrence.
  static Words product(const Words& left, const Words& right) {
    std::array<std::uint32_t, 2 * degree> terms{};
    for (unsigned i = 0; i < degree; ++i) {
      for (unsigned j = 0; j < degree; ++j) terms[i + j] += left[i] * right[j];
    }
    for (unsigned i = 2 * degree - 1; i >= degree; --i) {
      terms[i - degree + tap] += terms[i];
      terms[i - degree] += terms[i];
    }
    Words result;
    std::copy_n(terms.begin(), degree, result.begin());
    return result;
  }

  static Words seeded(std::uint32_t seed) {
    constexpr std::int64_t modulus = 2'147'483'647;
    Words words;
    std::int64_t word = static_cast<std::int32_t>(seed != 0 ? seed : 1);
    for (unsigned i = 0; i < degree; ++i) {
      words[(i + tap) % degree] = word;
      word = (word * 16'807 % modulus + modulus) % modulus;
    }
    return words;
  }

  void jump(std::uint64_t seed, std::uint64_t position) {
    const Words x{0, 1};
    Words power{1};
    for (int bit = std::bit_width(position) - 1; bit >= 0; --bit) {
      power = product(power, power);
      if ((position >> bit & 1U) != 0) power = product(power, x);
    }
    const Words first = seeded(seed);
    for (unsigned i = 0; i < degree; ++i, power = product(power, x)) {
      std::uint32_t& word = words_[(position + i) % degree] = 0;
      for (unsigned j = 0; j < degree; ++j) word += power[j] * first[j];
    }
    seed_ = seed;
    next_ = position;
  }

  std::uint32_t step() {
    const std::uint64_t oldest = next_++;
    return words_[oldest % degree] += words_[(oldest + tap) % degree];
  }

  std::optional<std::uint64_t> seed_;
  std::uint64_t next_ = 0;
  Words words_{};
};

/// `drand48` and its kin.
class Congruential {
 public:
  static constexpr Integer state_offset = 16;
  static constexpr const char* assumption = "`drand48` and its kin give glibc's sequence";

  std::uint64_t at(std::uint64_t seed, std::uint64_t count) {
    state_ = seed == seed_ && count == next_ ? jump(state_, 0) : jump(seed, count);
    seed_ = seed;
    next_ = count + 1;
    return state_;
  }

 private:
  static std::uint64_t jump(std::uint64_t state, std::uint64_t count) {
    std::uint64_t factor = 0x5'DEEC'E66D;
    std::uint64_t term = 0xB;
    for (std::uint64_t steps = count + 1; steps != 0; steps >>= 1U) {
      if (steps % 2 == 1) state = state * factor + term;
      term *= factor + 1;
      factor *= factor;
    }
    return state % (std::uint64_t{1} << 48U);
  }

  std::optional<std::uint64_t> seed_;
  std::uint64_t next_ = 0;
  std::uint64_t state_ = 0;
};

}  // namespace

/// Programs draw millions of numbers, so what every draw needs is looked up once.
class Generators {
 public:
  explicit Generators(Call& call)
      : states_(call.variable(generators_variable)),
        replaced_(call.variable("a generator was replaced")),
        team_(call.thread_variable("__vramfit_thread_team")) {}

  static Generators& of(Call& call) {
    std::shared_ptr<Generators>& own = PassState::of(call).generators;
    if (!own) own = std::make_shared<Generators>(call);
    return *own;
  }

  template <class Generator>
  [[nodiscard]] Value state(Integer field) const {
    return Value::pointer(states_.object(), Generator::state_offset + field);
  }
  /// Whether the next number follows from the state. Threads draw in any order, and OpenMP's later
  /// ones are run as if they did not overlap.
  [[nodiscard]] bool are_predictable(Call& call) const {
    return call.target().os != Os::Windows && !call.surroundings().threads_overlap() &&
           call.load(replaced_, 1).is_null() && call.load(team_, 8).is_null();
  }
  void replace(Call& call) const { call.store(replaced_, Value::known(1), 1); }

  template <class Generator>
  Generator& use(Call& call) {
    auto& generator = std::get<std::optional<Generator>>(generators_);
    if (!generator) {
      call.assume(Generator::assumption);
      generator.emplace();
    }
    return *generator;
  }

 private:
  Value states_;
  Value replaced_;
  Value team_;
  std::tuple<std::optional<Additive>, std::optional<Congruential>> generators_;
};

namespace {

constexpr Integer seed_field = 0;
constexpr Integer count_field = 8;

CauseId own_cause(Call& call) { return result_cause(call, Cause::Kind::Environment); }

template <class Generator>
void start(Call& call, Value seed) {
  const Generators& all = Generators::of(call);
  call.store(all.state<Generator>(seed_field),
             all.are_predictable(call) ? seed : Value::unknown(own_cause(call)), 8);
  call.store(all.state<Generator>(count_field), Value::known(0), 8);
}

/// A summary is named as the cause, since another pass can undo it.
Value unknown_draw(Call& call, Value source) {
  const CauseId cause = call.cause_of(source);
  return Value::unknown(call.tables().causes[cause].kind == Cause::Kind::Loop ? cause
                                                                              : own_cause(call));
}

template <class Generator>
Value draw(Call& call) {
  Generators& all = Generators::of(call);
  if (!all.are_predictable(call))
    overwrite(call, all.state<Generator>(seed_field), 8, own_cause(call));
  const Value seed = call.load(all.state<Generator>(seed_field), 8);
  if (seed.is(Value::Kind::Unknown)) return unknown_draw(call, seed);
  const Value counter = all.state<Generator>(count_field);
  const Value count = call.load(counter, 8);
  if (count.is_known()) {
    call.store(counter, Value::known(count.bits() + 1), 8);
  } else if (!count.is(Value::Kind::Unknown)) {
    call.store_integer(counter, call.to_expr(count, 8, true) + 1, 8);
  }
  if (!seed.is_known() || !count.is_known())
    return unknown_draw(call, seed.is_known() ? count : seed);
  return Value::known(all.use<Generator>(call).at(seed.bits(), count.bits()));
}

// What the functions make of a generator's number.
std::uint64_t as_it_is(std::uint64_t bits) { return bits; }
std::uint64_t as_real(std::uint64_t bits) {
  return std::bit_cast<std::uint64_t>(static_cast<double>(bits) * 0x1p-48);
}
std::uint64_t as_positive(std::uint64_t bits) { return bits >> 17U; }
std::uint64_t as_signed(std::uint64_t bits) { return static_cast<std::int32_t>(bits >> 16U); }

template <class Generator, std::uint64_t (*convert)(std::uint64_t)>
Shortcut sequence(Call& call) {
  Generators& all = Generators::of(call);
  const Value seed = call.load(all.state<Generator>(seed_field), 8);
  if (!all.are_predictable(call) || !seed.is_known()) return {};
  return {[&generator = all.use<Generator>(call), seed](std::uint64_t count, std::uint64_t) {
            return convert(generator.at(seed.bits(), count));
          },
          all.state<Generator>(count_field)};
}

void give_up_to_int_max(Call& call, Value number) {
  call.give(number.is_known()
                ? number
                : call.to_value(call.unknown(number.cause(), {0, int_max}), call.result_bytes()));
}

void next_additive(Call& call) { give_up_to_int_max(call, draw<Additive>(call)); }

void seed_additive(Call& call) { start<Additive>(call, call.to_value(call.size(0), 8)); }

/// The six bytes that the program keeps for `erand48` and its kin.
Value draw_from_argument(Call& call) {
  const Value state = call.load(call.arg(0), 6);
  Generators& all = Generators::of(call);
  const Value next = state.is_known() && all.are_predictable(call)
                         ? Value::known(all.use<Congruential>(call).at(state.bits(), 0))
                         : unknown_draw(call, state);
  call.store(call.arg(0), next, 6);
  return next;
}

template <Value (*source)(Call&)>
void next_real(Call& call) {
  const Value bits = source(call);
  call.give(bits.is_known() ? Value::known(as_real(bits.bits())) : bits);
}

template <Value (*source)(Call&)>
void next_positive(Call& call) {
  const Value bits = source(call);
  give_up_to_int_max(call, bits.is_known() ? Value::known(as_positive(bits.bits())) : bits);
}

template <Value (*source)(Call&)>
void next_signed(Call& call) {
  const Value bits = source(call);
  call.give_integer(bits.is_known() ? Expr(static_cast<std::int64_t>(as_signed(bits.bits())))
                                    : call.unknown(bits.cause(), Range::of_type(32, true)));
}

void seed_congruential(Call& call) {
  start<Congruential>(call, call.to_value(wrap(call.integer(0), 32, false) * 0x10000 + 0x330E, 8));
}

void seed_all_bits(Call& call) {
  const Value seed = call.load(call.arg(0), 6);
  start<Congruential>(call, seed.is_known() ? seed : unknown_draw(call, seed));
}

void next_reentrant(Call& call) {
  const Value seed = call.load(call.arg(0), 4);
  if (!seed.is_known() || !Generators::of(call).are_predictable(call)) {
    const Value unknown = unknown_draw(call, seed);
    call.store(call.arg(0), unknown, 4);
    return give_up_to_int_max(call, unknown);
  }
  auto state = to_number<unsigned>(seed);
  const int result = rand_r(&state);
  call.assume("`rand_r` gives glibc's sequence");
  call.store(call.arg(0), Value::known(state), 4);
  call.give(Value::known(result));
}

void replace_generator(Call& call) {
  Generators::of(call).replace(call);
  call.clobber_arguments(own_cause(call));
}

constexpr Row rows[] = {
    {"rand|random", 0, next_additive, Trait::None, sequence<Additive, as_it_is>},
    {"srand|srandom", 1, seed_additive},
    {"rand_r", 1, next_reentrant},
    {"drand48", 0, next_real<draw<Congruential>>, Trait::None, sequence<Congruential, as_real>},
    {"lrand48", 0, next_positive<draw<Congruential>>, Trait::None,
     sequence<Congruential, as_positive>},
    {"mrand48", 0, next_signed<draw<Congruential>>, Trait::None, sequence<Congruential, as_signed>},
    {"erand48", 1, next_real<draw_from_argument>},
    {"nrand48", 1, next_positive<draw_from_argument>},
    {"jrand48", 1, next_signed<draw_from_argument>},
    {"srand48", 1, seed_congruential},
    {"seed48", 1, seed_all_bits},
    {"initstate|setstate|lcong48", 0, replace_generator},
};

}  // namespace

Table random_models() { return rows; }

}  // namespace vramfit::models
