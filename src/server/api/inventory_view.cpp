#include "server/api/inventory_view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/api/views.hpp"

namespace allot::server {
namespace {

Json gpu_memory_view(Bytes bytes) { return bytes == 0 || bytes == plenty ? Json{} : Json(bytes); }

Json need_view(const NeedOutlook& outlook) {
  const Need& need = outlook.need;
  return {{"id", need.id},
          {"project", need.project},
          {"team", view(need.team)},
          {"gpu_model", view(fmt::to_string(fmt::join(need.gpu_models, "|")))},
          {"gpu_hours", in_hours(need.gpu_time)},
          {"concurrency", view(need.concurrency)},
          {"gpu_memory", gpu_memory_view(need.gpu_memory)},
          {"data", view(need.data)},
          {"from", view(need.from)},
          {"deadline", view(need.deadline)},
          {"stated_by", view(need.stated_by)},
          {"used_gpu_hours", outlook.use ? Json(in_hours(outlook.use->time)) : Json{}},
          {"peak_gpus", outlook.use ? view(outlook.use->peak) : Json{}},
          {"left_gpu_hours", in_hours(outlook.left)},
          {"capacity_gpu_hours", in_hours(outlook.capacity)},
          {"short_gpu_hours", in_hours(outlook.lacking)},
          {"verdict", name_of(outlook.verdict)},
          {"text", outlook.text}};
}

}  // namespace

Json inventory_view(const DemandInventory& inventory) {
  Json json{{"as_of", view(inventory.as_of)}};
  for (const char* list : {"needs", "shortages", "capacity", "unstated", "notes"}) json[list] = Json::array();
  for (const NeedOutlook& outlook : inventory.needs) json["needs"].push_back(need_view(outlook));
  for (const Shortage& shortage : inventory.shortages) {
    json["shortages"].push_back({{"needs", shortage.needs},
                                 {"until", view(shortage.until)},
                                 {"wanted_gpu_hours", in_hours(shortage.wanted)},
                                 {"short_gpu_hours", in_hours(shortage.lacking)},
                                 {"text", shortage.text}});
  }
  for (const GpuStock& stock : inventory.stocks) {
    json["capacity"].push_back({{"gpu_model", view(stock.like.model)},
                                {"gpu_memory", gpu_memory_view(stock.like.gpu_memory)},
                                {"data", stock.like.data},
                                {"gpus", view(stock.gpus)},
                                {"until", view(inventory.until)},
                                {"gpu_hours", in_hours(stock.time)},
                                {"needed_gpu_hours", in_hours(stock.needed)}});
  }
  for (const UnstatedUse& use : inventory.unstated) {
    json["unstated"].push_back({{"project", use.project}, {"team", use.team}, {"used_gpu_hours", in_hours(use.time)}});
  }
  return json;
}

}  // namespace allot::server
