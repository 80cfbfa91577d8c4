// What grows with the queue is kept in parts that copies of an engine share until they use them. So the thread that
// decides can hand a copy to another at little cost, and the other pays for what it looks at.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace allot::engine {

/// A value that is copied at its first use after the copy was asked for, unless nobody else has it by then.
///
/// Reading counts as a use. So no change can leave a reference behind, and no two threads see the same caches. Do not
/// keep a reference from before a copy while both are in use.
template <typename T>
class CopyOnUse {
 public:
  CopyOnUse() = default;
  // NOLINTNEXTLINE(bugprone-copy-constructor-mutates-argument): the other only learns that its value is shared.
  CopyOnUse(const CopyOnUse& other) : shared_{other.share()} {}
  CopyOnUse(CopyOnUse&& other) noexcept : own_{std::exchange(other.own_, nullptr)}, shared_{std::move(other.shared_)} {}
  CopyOnUse& operator=(const CopyOnUse& other) {
    if (this != &other) *this = CopyOnUse{other};
    return *this;
  }
  CopyOnUse& operator=(CopyOnUse&& other) noexcept {
    own_ = std::exchange(other.own_, nullptr);
    shared_ = std::move(other.shared_);
    return *this;
  }
  ~CopyOnUse() = default;

  T& operator*() { return own_ != nullptr ? *own_ : take(); }
  const T& operator*() const { return own_ != nullptr ? *own_ : take(); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  /// Copies nothing. Write to none of its caches, and let go of it before the next use.
  [[nodiscard]] const T* peek() const { return shared_.get(); }

 private:
  [[nodiscard]] std::shared_ptr<T> share() const {
    own_ = nullptr;
    return shared_;
  }
  [[gnu::noinline, gnu::cold]] T& take() const {
    if (shared_.use_count() != 1) shared_ = shared_ ? std::make_shared<T>(*shared_) : std::make_shared<T>();
    // Whoever let go of it last may have been copying it, and `use_count` orders nothing.
    std::atomic_thread_fence(std::memory_order_acquire);
    own_ = shared_.get();
    return *own_;
  }

  mutable T* own_ = nullptr;  ///< Null unless it is known to be nobody else's.
  mutable std::shared_ptr<T> shared_;
};

/// A `Table` whose pages are such values.
template <typename Index, typename Row>
class PagedTable {
 public:
  Index add(Row row) {
    const Index index = next();
    grown_to(index) = std::move(row);
    return index;
  }

  Row& operator[](Index index) { return (*pages_[page_of(index)])[place_of(index)]; }
  const Row& operator[](Index index) const { return (*pages_[page_of(index)])[place_of(index)]; }

  Row& grown_to(Index index) {
    if (static_cast<std::size_t>(index) >= size_) {
      size_ = static_cast<std::size_t>(index) + 1;
      pages_.resize(page_of(index) + 1);
    }
    return (*this)[index];
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Index next() const { return static_cast<Index>(size_); }

 private:
  static constexpr std::size_t page_size = 32;

  static std::size_t page_of(Index index) { return static_cast<std::size_t>(index) / page_size; }
  static std::size_t place_of(Index index) { return static_cast<std::size_t>(index) % page_size; }

  std::vector<CopyOnUse<std::array<Row, page_size>>> pages_;
  std::size_t size_ = 0;
};

}  // namespace allot::engine
