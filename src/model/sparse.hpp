// Text and lists that most jobs leave empty. Then they take one pointer, which counts where a million jobs wait.
// They stand in for std::string and std::vector, and convert to and from those.
#pragma once

#include <algorithm>
#include <compare>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace allot {

// NOLINTBEGIN(google-explicit-constructor): each is the same value as the one that it converts to.

/// What the two have in common.
template <typename Container>
class Sparse {
 public:
  Sparse() = default;
  explicit Sparse(Container all) : all_{all.empty() ? nullptr : std::make_unique<Container>(std::move(all))} {}
  Sparse(const Sparse& other) : all_{other.empty() ? nullptr : std::make_unique<Container>(*other.all_)} {}
  Sparse(Sparse&&) noexcept = default;
  Sparse& operator=(const Sparse& other) {
    if (this != &other) *this = Sparse{other};
    return *this;
  }
  Sparse& operator=(Sparse&&) noexcept = default;
  ~Sparse() = default;

  [[nodiscard]] const Container& get() const {
    static const Container none;
    return all_ ? *all_ : none;
  }
  operator const Container&() const { return get(); }
  /// For any change that has no method here.
  Container& edit() { return *(all_ ? all_ : all_ = std::make_unique<Container>()); }

  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::size_t size() const { return all_ ? all_->size() : 0; }
  void clear() { all_.reset(); }

 protected:
  [[nodiscard]] auto* first() const { return all_ ? all_->data() : nullptr; }

 private:
  std::unique_ptr<Container> all_;
};

class SparseString : public Sparse<std::string> {
 public:
  SparseString() = default;
  SparseString(std::string text) : Sparse{std::move(text)} {}
  SparseString(std::string_view text) : Sparse{std::string{text}} {}
  SparseString(const char* text) : Sparse{text} {}

  operator std::string_view() const { return {first(), size()}; }

  bool operator==(const std::convertible_to<std::string_view> auto& other) const {
    return std::string_view{*this} == std::string_view{other};
  }
  friend std::strong_ordering operator<=>(const SparseString& a, const SparseString& b) {
    return std::string_view{a} <=> std::string_view{b};
  }
  friend const std::string& format_as(const SparseString& text) { return text.get(); }
};

template <typename T>
class SparseVector : public Sparse<std::vector<T>> {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the standard library asks for these.
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;
  // NOLINTEND(readability-identifier-naming)

  SparseVector() = default;
  SparseVector(std::vector<T> items) : Sparse<std::vector<T>>{std::move(items)} {}
  SparseVector(std::initializer_list<T> items) : SparseVector(std::vector<T>(items)) {}

  [[nodiscard]] T* begin() { return this->first(); }
  [[nodiscard]] T* end() { return begin() + this->size(); }
  [[nodiscard]] const T* begin() const { return this->first(); }
  [[nodiscard]] const T* end() const { return begin() + this->size(); }

  T& operator[](std::size_t place) { return this->edit()[place]; }
  const T& operator[](std::size_t place) const { return this->get()[place]; }
  [[nodiscard]] const T& at(std::size_t place) const { return this->get().at(place); }
  [[nodiscard]] T& front() { return this->edit().front(); }
  [[nodiscard]] const T& front() const { return this->get().front(); }
  [[nodiscard]] T& back() { return this->edit().back(); }
  [[nodiscard]] const T& back() const { return this->get().back(); }

  void push_back(T item) { this->edit().push_back(std::move(item)); }
  template <typename... Parts>
  T& emplace_back(Parts&&... parts) {
    return this->edit().emplace_back(std::forward<Parts>(parts)...);
  }
  void erase_if(const auto& is_unwanted) {
    if (!this->empty()) std::erase_if(this->edit(), is_unwanted);
  }

  friend bool operator==(const SparseVector& a, const SparseVector& b) { return std::ranges::equal(a, b); }
  friend auto operator<=>(const SparseVector& a, const SparseVector& b) {
    return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end());
  }
};

// NOLINTEND(google-explicit-constructor)

}  // namespace allot
