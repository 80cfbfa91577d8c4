#include "server/http/request_json.hpp"

#include <utility>
#include <vector>

#include <fmt/core.h>

#include "formats/text.hpp"
#include "model/errors.hpp"

namespace allot::server {
namespace {

/// The library's own builder keeps the last of two equal keys, and forgets how a number was written.
class StrictBuilder final : public nlohmann::json::json_sax_t {
 public:
  using Tree = nlohmann::json;

  explicit StrictBuilder(Tree& root) : next_{&root} {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add(text); }
  bool string(string_t& text) override { return add(std::move(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }  // JSON has none.

  bool start_object(std::size_t /*size*/) override { return open(Tree::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Tree::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    const auto [entry, is_new] = open_.back()->emplace(name, nullptr);
    if (!is_new) throw BadInput{fmt::format("the request's body gives {} twice; keep one", in_quotes(name))};
    next_ = &*entry;
    return true;
  }

  bool parse_error(std::size_t byte, const std::string& /*token*/, const Tree::exception& error) override {
    if (dynamic_cast<const Tree::out_of_range*>(&error) != nullptr) {
      throw BadInput{"the request's body has a number that is too large"};
    }
    throw BadInput{fmt::format("the request's body is not JSON: it goes wrong at byte {}", byte)};
  }

 private:
  bool add(Tree value) {
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    *next_ = std::move(value);
    return true;
  }

  bool open(Tree container) {
    if (std::ssize(open_) == max_json_depth) {
      throw BadInput{fmt::format("a request's JSON is limited to a depth of {}", max_json_depth)};
    }
    add(std::move(container));
    open_.push_back(next_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  std::vector<Tree*> open_;  ///< The innermost last. Only that one grows, so none of them moves.
  Tree* next_;
};

}  // namespace

nlohmann::json parse_request_json(const std::string& body) {
  nlohmann::json tree;
  StrictBuilder builder{tree};
  nlohmann::json::sax_parse(body, &builder);
  return tree;
}

}  // namespace allot::server
