#include "store/links.hpp"

namespace allot::store {

void Links::put(const Link& link) {
  database_.execute("INSERT OR REPLACE INTO outside_jobs (job, name, priority, current) VALUES (?, ?, ?, 1)",
                    {number(link.job), link.outside, value_of(link.priority)});
}

void Links::close(JobId job) { database_.execute("UPDATE outside_jobs SET current = 0 WHERE job = ?", {number(job)}); }

std::optional<Link> Links::current(const std::string& outside) const {
  return first_of(select("current AND name = ?", {outside}));
}

std::optional<Link> Links::current(JobId job) const { return first_of(select("current AND job = ?", {number(job)})); }

std::vector<Link> Links::all_current() const { return select("current", {}); }

std::vector<JobId> Links::latest_beginning_with(const std::string& prefix) const {
  return database_.select("SELECT max(job) FROM outside_jobs WHERE name > ? AND name < ? GROUP BY name ORDER BY 1",
                          {prefix, prefix + '~'}, [](const Row& row) { return JobId{row.integer(0)}; });
}

std::vector<Link> Links::select(const char* condition, const std::vector<Value>& values) const {
  return database_.select(
      std::string{"SELECT name, job, priority FROM outside_jobs WHERE "} + condition, values, [](const Row& row) {
        return Link{.outside = row.text(0), .job = JobId{row.integer(1)}, .priority = static_cast<int>(row.integer(2))};
      });
}

}  // namespace allot::store
