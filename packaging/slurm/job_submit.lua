-- Holds each job with GPUs until allot releases it, and keeps its owner from getting around that.
--
-- 'allot slurm install' puts it beside slurm.conf. A site's own hook goes in site_job_submit.lua, and is called first.
-- allot writes allot.conf in the same folder, to say which partitions it governs and whether it has left. Without that
-- file, every partition is governed.

-- The user ids that may release and change jobs. Add the server's, if it does not run as root.
local TRUSTED = {[0] = true}

local FOLDER = debug.getinfo(1, "S").source:match("^@(.*/)") or ""
local HELD = "[held]"  -- Begins the comment of a job that a person holds, which allot then leaves waiting.
local RELEASE = 0xffffffff  -- The priority that 'scontrol release' asks for.
local PENDING = 0
local GPU_RESOURCES = {gpu = true, shard = true, mps = true}
local WHOLE_NODES = "allot-nodes=whole"  -- Notes a job that gets its nodes' GPUs without asking for them.
local SAVE = "allot_saved="  -- Begins the comment by which a run reports a save. Its restart count follows.

local function text_of(name)
  local file = io.open(FOLDER .. name)
  if not file then return nil end
  local text = file:read("*a")
  file:close()
  return text
end

local site = {}

-- Slurm watches only this file, so the site's is loaded again here when its text changes. If the new text has a
-- mistake, the last good one stays, as Slurm would have it.
local function load_site_hook()
  local text = text_of("site_job_submit.lua")
  if text == site.text then return end
  site.text = text
  -- A copy of this file would load itself without end.
  if not text or text:find("allot's hook is here", 1, true) then
    site.submit, site.modify = nil, nil
    return
  end
  local own_submit, own_modify = slurm_job_submit, slurm_job_modify
  slurm_job_submit, slurm_job_modify = nil, nil
  local is_loaded, mistake = pcall(dofile, FOLDER .. "site_job_submit.lua")
  if is_loaded then site.submit, site.modify = slurm_job_submit, slurm_job_modify end
  slurm_job_submit, slurm_job_modify = own_submit, own_modify
  site.mistake = not is_loaded and not site.submit and tostring(mistake) or nil
  if not is_loaded then slurm.log_error("%s", tostring(mistake)) end
end

-- "govern" or "left", and then the partitions if not all.
local function read_mandate() return (text_of("allot.conf") or ""):match("^[^\n]+") or "govern" end

-- A later line: "gpus" and the partitions that have any, or "whole-nodes" and those of them that share no node.
local function is_listed(list, partitions)
  local line = (text_of("allot.conf") or ""):match("\n" .. list:gsub("%-", "%%-") .. "( [^\n]*)") or ""
  for name in partitions:gmatch("[^,]+") do
    if (line .. " "):find(" " .. name .. " ", 1, true) then return true end
  end
  return false
end

local function covers(mandate, partitions)
  if not mandate:find(" ") then return true end
  for name in partitions:gmatch("[^,]+") do
    if (mandate .. " "):find(" " .. name .. " ", 1, true) then return true end
  end
  return false
end

local function default_partition(partitions)
  for name, partition in pairs(partitions) do
    if partition.flag_default == 1 then return name end
  end
  return ""
end

local function given(text) return text ~= "" and text or nil end

local function is_set(value) return value ~= nil and value ~= slurm.NO_VAL and value ~= slurm.NO_VAL16 end

local function asks_for_gpus(job)
  for _, field in ipairs({"tres_per_job", "tres_per_node", "tres_per_socket", "tres_per_task"}) do
    for item in (job[field] or ""):gmatch("[^,]+") do
      item = item:gsub("^gres[:/]", "")
      if GPU_RESOURCES[item:match("^[^:=]*")] and not item:find("[:=]0$") then return true end
    end
  end
  return false
end

-- For what none of Slurm's commands shows of a job. Its owner cannot write there.
local function note(job, words) job.admin_comment = (given(job.admin_comment) and job.admin_comment .. " " or "") .. words end

local function add_notes(job)
  if job.min_mem_per_node == 0 then note(job, "allot-memory=all") end
  if is_set(job.max_nodes) and job.max_nodes > 0 and not given(job.tres_per_node) then
    note(job, ("allot-most-nodes=%d"):format(job.max_nodes))
  end
  local signal = job.script and (job.environment.SBATCH_SIGNAL or ""):match("^[%w:@]+$")
  if signal then note(job, "allot-signal=" .. signal) end
  local segment = (job.script or ""):match("\n#SBATCH[^\n#]*%-%-segment[= ]+(%d+)")
  if segment then note(job, "allot-segment=" .. segment) end
end

local function takes_gpus(job) return asks_for_gpus(job) or (job.admin_comment or ""):find(WHOLE_NODES, 1, true) end

local function has_mark(comment) return (comment or ""):sub(1, #HELD) == HELD end

local function with_mark(comment)
  if has_mark(comment) then return comment end
  return (comment or "") == "" and HELD or HELD .. " " .. comment
end

-- Slurm takes an empty text from here for no change.
local function without_mark(comment) return given(comment:sub(#HELD + 2)) or " " end

local function refuse(words)
  slurm.log_user("%s", words)
  return slurm.ESLURM_ACCESS_DENIED
end

-- The command that a job runs after each save. An array's last task has the array's id, which stands for all its tasks.
local function save_command(job)
  local id = given(job.array_inx) and "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" or "$SLURM_JOB_ID"
  return ("scontrol update JobId=%s Comment=%s${SLURM_RESTART_COUNT:-0} || true"):format(id, SAVE)
end

function slurm_job_submit(job, partitions, uid)
  local mandate = read_mandate()
  if job.name == "allot-probe" then return refuse("version 3 of allot's hook is here: " .. mandate) end
  load_site_hook()
  if site.mistake then return refuse("site_job_submit.lua cannot be loaded: " .. site.mistake) end
  local verdict = site.submit and site.submit(job, partitions, uid) or slurm.SUCCESS
  if verdict ~= slurm.SUCCESS then return verdict end

  local partition = given(job.partition) or default_partition(partitions)
  local has_gpus = asks_for_gpus(job) or is_set(job.ntasks_per_tres)
  local takes_nodes = not has_gpus and
      (is_listed("whole-nodes", partition) or (job.shared == 0 and is_listed("gpus", partition)))
  -- Whoever made a reservation has already decided who gets its nodes.
  if not (has_gpus or takes_nodes) or given(job.reservation) or not covers(mandate, partition) then
    return slurm.SUCCESS
  end
  if job.priority == 0 then job.comment = with_mark(job.comment) end
  if mandate:find("^left") then return slurm.SUCCESS end
  if job.cron_job then
    -- Slurm lets nobody hold or change such a job. scrontab drops a hook's words, and shows those of this error.
    job.partition = "(allot cannot govern a job of scrontab's that takes GPUs; let the entry run sbatch)"
    return slurm.SUCCESS
  end
  if job.immediate ~= 0 then
    return refuse("allot takes a few seconds to place a job with GPUs; give --immediate=30, or leave it out")
  end
  if has_gpus and not asks_for_gpus(job) then  -- squeue would not show that it has any.
    return refuse("allot needs --gpus beside --ntasks-per-gpu")
  end
  job.priority = 0
  if takes_nodes then note(job, WHOLE_NODES) end
  add_notes(job)
  if job.script then job.environment.ALLOT_REPORT_SAVE = save_command(job) end
  return slurm.SUCCESS
end

-- Each of these can start a held job, or change what allot has placed.
local GUARDED = {
  "nice", "req_nodes", "exc_nodes", "partition", "reservation", "qos", "features", "shared", "requeue", "min_nodes",
  "max_nodes", "num_tasks", "ntasks_per_node", "sockets_per_node", "min_cpus", "pn_min_cpus", "cpus_per_task",
  "min_mem_per_node", "min_mem_per_cpu", "tres_per_job", "tres_per_node", "tres_per_socket", "tres_per_task",
}

local function would_get_past(change)
  for _, field in ipairs(GUARDED) do
    if is_set(change[field]) then return true end
  end
  return is_set(change.priority) and change.priority ~= 0
end

local function modify_governed(change, job, uid, has_left)
  local is_marked = has_mark(job.comment)
  if change.priority == RELEASE and is_marked then
    -- It ends the person's hold, and not allot's.
    change.comment = without_mark(job.comment)
    if not has_left then change.priority = slurm.NO_VAL end
  elseif change.priority == 0 and change.comment == nil and job.job_state == PENDING then
    change.comment = with_mark(job.comment)  -- allot's own holds come with a comment.
  elseif change.comment and not (TRUSTED[uid] and change.comment:find("^allot%-ticket=")) then
    -- Whoever writes the comment may not have seen the latest hold or release.
    if is_marked and change.req_nodes and not has_left then return refuse("it is on hold") end
    if is_marked ~= has_mark(change.comment) then
      change.comment = is_marked and with_mark(change.comment) or without_mark(change.comment)
    end
  end
  if has_left or TRUSTED[uid] then return slurm.SUCCESS end
  local is_being_started = job.job_state == PENDING and job.priority ~= 0
  local changes_terms = change.comment or change.name or change.account or change.dependency or is_set(change.time_limit)
  -- An array's limit is sent to each of its tasks, of which one may just be starting.
  local is_harmless = (changes_terms and not is_being_started) or (change.array_inx and not changes_terms)
  if is_harmless and not would_get_past(change) then return slurm.SUCCESS end
  return refuse("allot decides when and where this job runs; 'squeue -O JobID,Comment:200' says why it waits")
end

local function restarts_of_save(change) return (change.comment or ""):match("^" .. SAVE .. "(%d+)$") end

local function save_stamp(comment) return (comment or ""):match(" ?%[allot saved %d+ %d+%]$") end

-- The save is dated here, so the clocks of the nodes do not matter, and the rest of the comment stays.
local function with_save(comment, restarts)
  local rest = (comment or ""):gsub(" ?%[allot saved %d+ %d+%]$", "")
  return ("%s%s[allot saved %d %s]"):format(rest, rest == "" and "" or " ", os.time(), restarts)
end

function slurm_job_modify(change, job, partitions, uid)
  load_site_hook()
  local verdict = site.modify and site.modify(change, job, partitions, uid) or slurm.SUCCESS
  if verdict ~= slurm.SUCCESS then return verdict end

  if restarts_of_save(change) then
    if uid ~= job.user_id or job.job_state == PENDING then return refuse("only a job that runs reports its saves") end
    change.comment = with_save(job.comment, restarts_of_save(change))
  elseif change.comment and job.job_state ~= PENDING and not save_stamp(change.comment) then
    -- Whoever writes the comment may not have seen the latest save.
    change.comment = change.comment .. (save_stamp(job.comment) or "")
  end

  local mandate = read_mandate()
  local has_left = mandate:find("^left") ~= nil
  if takes_gpus(job) and not given(job.resv_name) and covers(mandate, job.partition or "") then
    return modify_governed(change, job, uid, has_left)
  end
  local partition = given(change.partition or job.partition) or default_partition(partitions)
  local may_take_nodes = (change.shared == 0 and is_listed("gpus", partition)) or
      (change.partition and is_listed("whole-nodes", partition))
  local would_be_governed = (asks_for_gpus(job) or asks_for_gpus(change) or may_take_nodes) and
      not given(change.reservation or job.resv_name) and covers(mandate, partition)
  if would_be_governed and not has_left and not TRUSTED[uid] then
    return refuse("allot decides who gets these GPUs; submit a new job that asks for them")
  end
  return slurm.SUCCESS
end
