#include "analyzer/expr/expr.h"

#include <algorithm>
#include <utility>

#include "analyzer/expr/expr_range.h"

namespace vramfit {

struct Expr::Node {
  Integer number = 0;
  Range range;
  std::vector<Expr> operands;
  std::vector<Integer> coefficients;
  std::uint64_t hash = 0;
  std::uint64_t symbol_bits = 0;
  Symbol symbol;
  std::uint32_t weight = 1;
  Op op = Op::Symbol;
  std::uint8_t kinds = 0;
};

namespace {

constexpr std::uint32_t heaviest = 1U << 30U;

// Terms are ordered by hash, so it must be the same in every process.
std::uint64_t mix(std::uint64_t seed, Integer value) {
  const auto wide = static_cast<unsigned __int128>(value);
  for (const auto half :
       {static_cast<std::uint64_t>(wide), static_cast<std::uint64_t>(wide >> 64U)}) {
    seed = (seed ^ half) * 0x9E3779B97F4A7C15ULL + 1;
    seed ^= seed >> 29U;
  }
  return seed;
}

std::uint8_t bit_of(Symbol::Kind kind) { return 1U << static_cast<unsigned>(kind); }

}  // namespace

Expr::Expr(Symbol symbol, Range range) {
  auto node = std::make_shared<Node>();
  node->symbol = symbol;
  node->range = range;
  node->kinds = bit_of(symbol.kind);
  node->hash = mix(mix(1, node->kinds), symbol.id);
  node->symbol_bits = std::uint64_t{1} << (node->hash % 64);
  node_ = std::move(node);
}

Expr Expr::node(Op op, std::vector<Expr> operands, Integer number,
                std::vector<Integer> coefficients) {
  auto node = std::make_shared<Node>();
  node->op = op;
  node->number = number;
  node->hash = mix(mix(2, static_cast<Integer>(op)), number);
  std::vector<Range> ranges;
  ranges.reserve(operands.size());
  for (const Expr& operand : operands) {
    node->hash = mix(node->hash, operand.hash());
    node->weight = std::min(node->weight + operand.weight(), heaviest);
    node->symbol_bits |= operand.symbol_bits();
    if (operand.node_) node->kinds |= operand.node_->kinds;
    ranges.push_back(operand.range());
  }
  for (const Integer coefficient : coefficients) node->hash = mix(node->hash, coefficient);
  node->operands = std::move(operands);
  node->coefficients = std::move(coefficients);
  Expr result;
  result.node_ = node;
  node->range = range_from(result, ranges);
  return result;
}

Op Expr::op() const { return node_ ? node_->op : Op::Constant; }
Range Expr::range() const { return node_ ? node_->range : Range::of(constant_); }
const Symbol& Expr::symbol() const { return node_->symbol; }
Integer Expr::number() const { return node_ ? node_->number : constant_; }
std::uint32_t Expr::weight() const { return node_ ? node_->weight : 1; }
std::uint64_t Expr::hash() const { return node_ ? node_->hash : mix(0, constant_); }
std::uint64_t Expr::symbol_bits() const { return node_ ? node_->symbol_bits : 0; }
bool Expr::mentions(Symbol::Kind kind) const { return node_ && (node_->kinds & bit_of(kind)) != 0; }

std::span<const Expr> Expr::operands() const {
  return node_ ? std::span<const Expr>(node_->operands) : std::span<const Expr>();
}

std::span<const Integer> Expr::coefficients() const {
  return node_ ? std::span<const Integer>(node_->coefficients) : std::span<const Integer>();
}

bool operator==(const Expr& left, const Expr& right) {
  if (left.node_ == right.node_) return left.constant_ == right.constant_;
  if (!left.node_ || !right.node_) return false;
  const Expr::Node& one = *left.node_;
  const Expr::Node& other = *right.node_;
  return one.hash == other.hash && one.op == other.op && one.number == other.number &&
         one.symbol.kind == other.symbol.kind && one.symbol.id == other.symbol.id &&
         one.coefficients == other.coefficients && one.operands == other.operands;
}

}  // namespace vramfit
