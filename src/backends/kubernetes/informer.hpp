// Follows a collection: it lists, watches from there, resumes a watch that ends, and lists again if it cannot.
#pragma once

#include <functional>
#include <string>
#include <unordered_set>

#include "backends/kubernetes/api.hpp"

namespace allot::kubernetes {

/// One kind of object, in all namespaces.
struct Collection {
  std::string_view path;   ///< "/api/v1/pods"
  std::string_view right;  ///< "list and watch pods"
  bool by_uid = false;     ///< Otherwise an object's key is its name, after "NAMESPACE/" if it has one.
};

class Informer {
 public:
  using Put = std::function<void(const std::string& key, JsonView object)>;
  /// After a last `put`, if the object's last state is known.
  using Remove = std::function<void(const std::string& key)>;

  Informer(Api& api, Collection collection, Put put, Remove remove);

  /// Does whatever is due.
  void tend();
  /// Something in the collection is known to have changed, so a watch that stays silent for long is dead.
  void expect_news();

  /// All that has happened has been heard of, but for what is on its way.
  [[nodiscard]] bool is_current() const;
  [[nodiscard]] bool was_listed() const { return was_listed_; }
  /// It has no right to look, and asks again now and then.
  [[nodiscard]] bool is_denied() const { return is_denied_; }
  /// Why the last attempt failed, until one succeeds.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  void list(const std::string& continuation);
  void on_page(const Reply& reply);
  void watch();
  void on_event(std::string_view line);
  void on_watch_end(const Reply& reply);
  void start_over();
  void fail(const Reply& reply);
  [[nodiscard]] std::string key_of(JsonView object) const;

  Api& api_;
  Collection collection_;
  Put put_;
  Remove remove_;
  JsonReader reader_;

  std::unordered_set<std::string> known_;
  std::unordered_set<std::string> unlisted_;  ///< Known, and not yet seen in the list that is under way.
  std::string version_;                       ///< To watch from. Empty if it must list first.
  Api::Ticket ticket_ = Api::no_ticket;
  Duration next_attempt_{};
  Duration back_off_{};
  Duration watch_began_{};
  std::optional<Duration> current_from_;  ///< Set while a watch is open.
  std::optional<Duration> news_due_;
  bool was_listed_ = false;
  bool is_denied_ = false;
  std::string trouble_;
};

}  // namespace allot::kubernetes
