// The jobs that have not ended, in pages of neighbouring ids.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/queue/entry.hpp"
#include "engine/state/copy_on_use.hpp"

namespace allot::engine {

/// An entry stays where it is until it is erased.
class JobTable {
 public:
  /// For an id that no job has. The entry is blank.
  Entry& add(JobId job);
  void erase(JobId job);

  /// Null if there is none.
  [[nodiscard]] const Entry* find(JobId job) const {
    const auto page = pages_.find(page_of(job));
    return page == pages_.end() ? nullptr : page->second->entries[place_of(job)].get();
  }
  [[nodiscard]] Entry* find(JobId job) { return const_cast<Entry*>(std::as_const(*this).find(job)); }
  /// Throws std::out_of_range if there is none.
  [[nodiscard]] const Entry& at(JobId job) const;
  [[nodiscard]] Entry& at(JobId job) { return const_cast<Entry&>(std::as_const(*this).at(job)); }

  [[nodiscard]] std::size_t size() const { return size_; }
  /// By id.
  [[nodiscard]] std::vector<const Job*> jobs() const;

 private:
  static constexpr std::size_t page_size = 32;

  /// It holds pointers, since one old job may be all that is left of it.
  struct Page {
    Page() = default;
    Page(const Page& other);
    Page& operator=(const Page&) = delete;
    ~Page() = default;

    std::array<std::unique_ptr<Entry>, page_size> entries;
  };

  static std::uint64_t page_of(JobId job) { return static_cast<std::uint64_t>(job) / page_size; }
  static std::size_t place_of(JobId job) { return static_cast<std::uint64_t>(job) % page_size; }

  absl::flat_hash_map<std::uint64_t, CopyOnUse<Page>> pages_;
  std::size_t size_ = 0;
};

}  // namespace allot::engine
