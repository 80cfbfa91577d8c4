// This folder wraps the system's calls: descriptors, atomic files, processes, accounts and sockets.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace allot::os {

/// Throws std::system_error for `errno`: "cannot `action`: No space left on device".
[[noreturn]] void throw_errno(std::string_view action);

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_{number} {}
  Descriptor(const Descriptor&) = delete;
  Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  Descriptor& operator=(const Descriptor&) = delete;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor() { close(); }

  /// A file that this creates is for its owner alone, and no descriptor outlives an exec.
  static Descriptor open(const std::filesystem::path& path, int flags);
  /// Likewise, but the result is closed if the file cannot be opened, and `errno` says why.
  static Descriptor try_open(const std::filesystem::path& path, int flags);

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  void close();

  /// What one read gives: nothing at the end, or if a descriptor that does not block has nothing yet.
  [[nodiscard]] std::string read_some(std::size_t at_most = 65536) const;
  /// Likewise, from an offset in a file. Nothing if it cannot seek there.
  [[nodiscard]] std::string read_at(std::int64_t offset, std::size_t at_most) const;
  [[nodiscard]] std::string read_to_end() const;
  /// How many bytes one write took, which is none on any failure.
  [[nodiscard]] std::size_t write_some(std::string_view bytes) const;
  /// False, with `errno` set, if some bytes could not be written.
  [[nodiscard]] bool write_all(std::string_view bytes) const;

  /// Takes the file's lock, unless it is held. The kernel releases it when the last copy of this descriptor closes,
  /// so a lock shows that its process lives, which a process id cannot.
  [[nodiscard]] bool try_lock() const;

 private:
  int number_ = -1;
};

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe open_pipe();

/// Whether anyone holds the file's lock. Asking does not disturb them, or anyone who is about to take it.
bool is_locked(const std::filesystem::path& path);

}  // namespace allot::os
