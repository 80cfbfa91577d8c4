#include "backends/checkpoint_names.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace allot {
namespace {

using Spellings = std::initializer_list<std::string_view>;

bool is_among(std::string_view word, Spellings spellings) { return std::ranges::count(spellings, word) > 0; }

/// Its runs of letters, in lower case.
std::vector<std::string> words_in(std::string name) {
  for (char& letter : name) letter = absl::ascii_isalpha(letter) ? absl::ascii_tolower(letter) : ' ';
  return absl::StrSplit(name, ' ', absl::SkipEmpty{});
}

bool has_word(const std::string& name, Spellings spellings) {
  return std::ranges::any_of(words_in(name), [&](const std::string& word) { return is_among(word, spellings); });
}

bool is_temporary(const std::filesystem::path& name) {
  const auto is_tmp = [](const std::string& word) { return word.starts_with("tmp") || word.starts_with("tempstate"); };
  return name.extension() == ".part" || name.native().ends_with('~') || std::ranges::any_of(words_in(name), is_tmp) ||
         has_word(name, {"temp", "partial", "incomplete", "unfinished"});
}

bool has_extension(const std::filesystem::path& name, Spellings spellings) {
  return is_among(absl::AsciiStrToLower(name.extension().native()), spellings);
}

bool holds_weights(const std::filesystem::path& name) {
  return has_extension(name, {".pt", ".pth", ".ckpt", ".safetensors", ".keras", ".h5", ".hdf5"});
}

bool is_record(const std::filesystem::path& name) {
  if (holds_weights(name)) return false;
  return has_extension(name, {".out", ".err", ".csv", ".tsv", ".jsonl", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf",
                              ".html", ".mp4", ".wav", ".lock", ".pid"}) ||
         has_word(name, {"tfevents", "events", "log", "logs", "stdout", "stderr", "metrics", "stats", "loss", "history",
                         "results", "progress", "status", "heartbeat"});
}

/// Trainers write these at their start, and again beside each checkpoint.
bool holds_settings(const std::filesystem::path& name) {
  return has_extension(name, {".yaml", ".yml", ".toml", ".ini", ".cfg", ".gin", ".md", ".py", ".sh"}) ||
         (!holds_weights(name) &&
          has_word(name, {"config", "hparams", "args", "settings", "tokenizer", "tokens", "vocab", "merges"}));
}

}  // namespace

FileRole role_of(const std::filesystem::path& file) {
  const auto is_hidden = [](const std::filesystem::path& name) { return name.native().starts_with('.'); };
  if (is_record(file.filename())) return FileRole::record;
  if (std::ranges::any_of(file, is_temporary)) return FileRole::temporary;
  return std::ranges::any_of(file, is_hidden) || holds_settings(file.filename()) ? FileRole::accessory
                                                                                 : FileRole::checkpoint;
}

bool is_folder_of_records(const std::filesystem::path& folder) {
  return is_among(folder.filename().native(), {"wandb", "tensorboard", "__pycache__", ".git", ".cache"});
}

std::string series_of(const std::filesystem::path& file) {
  std::string series;
  bool has_step = false;
  for (const std::string name : file) {
    const bool is_step = !has_step && std::ranges::any_of(name, absl::ascii_isdigit) &&
                         !has_word(name, {"of", "shard", "rank", "part", "chunk", "distcp", "worker", "layer"});
    has_step = has_step || is_step;
    series += '/';
    for (const char letter : name) {
      if (!is_step || !absl::ascii_isdigit(letter)) {
        series += letter;
      } else if (!series.ends_with('#')) {
        series += '#';
      }
    }
  }
  return series;
}

}  // namespace allot
