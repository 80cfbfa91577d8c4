import { answer, api } from "../../api/client";
import { useLive } from "../../api/loading";
import type { Schema } from "../../api/schemas";
import { Menu, oneOf } from "../../components/controls";
import { Badge, Empty, Loaded } from "../../components/states";
import { figure, minor, Table } from "../../components/table";
import { duration, plural } from "../../format/numbers";
import { jobStates, onHold, stateOf } from "../../format/terms";
import { moment, now } from "../../format/time";
import { jobColumns } from "../../reports/named-jobs";
import { route } from "../../shell/route";
import { View } from "../../shell/view";
import { filter, Filters, RowsPager, useRowsQuery } from "./filters";
import { SubmitLink } from "./submit";

type Job = Schema<"JobRow">;

const states = { "": ["Any state"], "on-hold": onHold, ...jobStates } as const;

/** To the server, a job on hold is a waiting one. */
function queryFor(state: keyof typeof states) {
  if (state === "on-hold" || state === "waiting") return { on_hold: state === "on-hold" };
  return { state: state || undefined };
}

const stateCell = (job: Job) => (
  <>
    <Badge term={stateOf(job)} />{" "}
    {job.state === "failed" && job.exit_code !== null && <span class="muted">exit {job.exit_code}</span>}
  </>
);

function Jobs({ jobs }: { jobs: Job[] }) {
  return (
    <Table<Job>
      label="Jobs"
      rows={jobs}
      keyOf={({ id }) => id}
      fixedOrder
      columns={[
        ...jobColumns((job: Job) => job),
        { title: "State", cell: stateCell },
        {
          title: "Class",
          minor: true,
          cell: (job) => (job.tier === "normal" ? job.class : `${job.class}, ${job.tier}`),
        },
        { title: "Submitted", cell: ({ submitted }) => moment(submitted) },
        minor(
          figure(
            "Waited",
            (job) => (job.start ?? job.ended ?? now.value) - job.submitted,
            duration,
            "Until its first run",
          ),
        ),
        figure(
          "Elapsed",
          (job) => job.start && (job.ended ?? now.value) - job.start,
          duration,
          "Since its first run began",
        ),
        figure("Runs", (job) => job.runs),
      ]}
    />
  );
}

export function JobsView() {
  const query = useRowsQuery();
  const state = oneOf(states, route.value.query.state, "");
  const rows = useLive(
    () => answer(api.GET("/api/v1/job-rows", { params: { query: { ...query, ...queryFor(state) } } })),
    [query, state],
  );
  const filtered = Boolean(query.team ?? query.user ?? query.search ?? state);
  const options = Object.entries(states).map(([key, [words]]) => [key, words] as const);
  const totals = rows.value ? `${plural(rows.value.total, "job")}, the` : "The";
  return (
    <View title="Jobs" summary={`${totals} newest first.`} tools={<SubmitLink />}>
      <div class="panel">
        <Filters>
          <Menu label="State" options={options} value={state} choose={(key) => filter({ state: key })} />
        </Filters>
        <Loaded from={rows}>
          {({ jobs, total }) => (
            <div>
              {total > 0 ? (
                <Jobs jobs={jobs} />
              ) : (
                <Empty title={filtered ? "No job matches" : "No job has been submitted yet"} />
              )}
              <RowsPager total={total} />
            </div>
          )}
        </Loaded>
      </div>
    </View>
  );
}
