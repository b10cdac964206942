// Custom functions, whose results keep what was saved for the backward pass.
#pragma once

namespace c10 {

class AutoGradMode {
 public:
  explicit AutoGradMode(bool is_on)
      : was_on_(std::exchange(stand_in::state.records_gradients, is_on)) {}
  ~AutoGradMode() { stand_in::state.records_gradients = was_on_; }

 private:
  bool was_on_;
};
struct NoGradGuard : AutoGradMode {
  NoGradGuard() : AutoGradMode(false) {}
};
struct InferenceMode : AutoGradMode {
  explicit InferenceMode(bool is_on = true) : AutoGradMode(!is_on) {}
};
struct GradMode {
  static bool is_enabled() { return stand_in::state.records_gradients; }
};

class IValue {
 public:
  IValue() = default;
  IValue(const at::Tensor& x) : tensor_(x) {}
  IValue(IntArrayRef list) : list_(list) {}
  IValue(const std::vector<int64_t>& list) : list_(list) {}
  IValue(const std::string&) {}
  IValue(const char*) {}
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  IValue(T number) : number_(number) {}
  template <class T>
  IValue(const optional<T>& maybe) : IValue(maybe ? IValue(*maybe) : IValue()) {}

  const at::Tensor& toTensor() const { return tensor_; }
  int64_t toInt() const { return number_.toLong(); }
  int64_t toSymInt() const { return toInt(); }
  double toDouble() const { return number_.toDouble(); }
  bool toBool() const { return number_.toBool(); }
  Scalar toScalar() const { return number_; }
  List<int64_t> toIntList() const { return IntArrayRef(list_).vec(); }
  std::vector<int64_t> toIntVector() const { return toIntList(); }

 private:
  at::Tensor tensor_;
  Scalar number_;
  stand_in::Dims list_;
};

}  // namespace c10

namespace at {
struct AutoDispatchBelowADInplaceOrView {};
struct AutoDispatchBelowAutograd {};
struct AutoNonVariableTypeMode {};
}  // namespace at

namespace torch::autograd {

using Variable = Tensor;
using variable_list = std::vector<Tensor>;
using tensor_list = variable_list;
using c10::AutoGradMode;
using c10::GradMode;
inline void increment_version(const Tensor&) {}
inline bool any_variable_requires_grad(TensorList all) {
  return std::any_of(all.begin(), all.end(), [](const Tensor& x) { return x.requires_grad(); });
}

struct AutogradContext : stand_in::Node {
  /// Keeps aliases, so that a result which is saved does not keep itself alive.
  void save_for_backward(TensorList all) {
    saved.clear();
    for (const Tensor& x : all) saved.push_back(x.defined() ? x.alias() : x);
  }
  variable_list get_saved_variables() const { return saved; }
  void mark_dirty(TensorList) {}
  void mark_non_differentiable(TensorList) {}
  void set_materialize_grads(bool) {}
  bool needs_input_grad(size_t) const { return __vramfit_tensor_secret(0, 1); }

  struct Values {
    IValue& operator[](const char* key) {
      for (auto& [name, value] : all) {
        if (std::strcmp(name, key) == 0) return value;
      }
      return all.emplace_back(key, IValue()).second;
    }
    std::vector<std::pair<const char*, IValue>> all;
  };
  Values saved_data;
  variable_list saved;
};

template <class Derived>
struct Function {
  template <class... Arguments>
  static auto apply(Arguments&&... arguments) {
    const bool records = GradMode::is_enabled() && (needs_gradient(arguments) || ...);
    const std::unique_ptr<AutogradContext, Release> context(new AutogradContext);
    const NoGradGuard inside;
    auto results = Derived::forward(context.get(), std::forward<Arguments>(arguments)...);
    for (const Tensor& result : TensorList(results)) {
      if (!records || !result.defined() || result->node != nullptr) continue;
      result->node = context.get();
      result->requires_grad = true;
      context->retain();
    }
    return results;
  }

 private:
  struct Release {
    void operator()(AutogradContext* context) const { let_go(context); }
  };
  template <class T>
  static bool needs_gradient(const T& value) {
    if constexpr (std::is_base_of_v<TensorBase, T>) return value.requires_grad();
    if constexpr (std::is_same_v<T, optional<Tensor>>) return value && value->requires_grad();
    return false;
  }
};

}  // namespace torch::autograd

inline void c10::stand_in::let_go(Node* node) {
  if (node->drop()) delete static_cast<torch::autograd::AutogradContext*>(node);
}
