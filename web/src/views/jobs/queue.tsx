import { answer, api } from "../../api/client";
import { useLive } from "../../api/loading";
import type { Schema } from "../../api/schemas";
import { Badge, Empty, Loaded } from "../../components/states";
import { figure, Table } from "../../components/table";
import { inGpus, plural, unknown } from "../../format/numbers";
import { clause, reasons } from "../../format/terms";
import { atMost, moment, noLaterThan, now, roughly, since } from "../../format/time";
import { jobColumns } from "../../reports/named-jobs";
import { View } from "../../shell/view";
import { Filters, RowsPager, useRowsQuery } from "./filters";
import { SubmitLink } from "./submit";

type Job = Schema<"WaitingJob">;

function start({ estimate }: Job) {
  if (!estimate) return <span class="faint">{unknown}</span>;
  const left = estimate.start - now.value;
  if (left < 1) return "any moment";
  const [title, how, long] = estimate.bound
    ? [`It starts by ${noLaterThan(estimate.start)}`, "within", atMost(left)]
    : [`It probably starts at ${moment(estimate.start)}`, "in about", roughly(left)];
  return (
    <span title={title}>
      <span class="muted">{how}</span> {long}
    </span>
  );
}

/** Neighbours in the queue often wait for the same reason, which is then spelt out once. */
const why = ({ reason, message }: Job, before?: Job) => (
  <span class="reason">
    {reason && <Badge term={reasons[reason]} />}
    {message && message === before?.message ? (
      <span class="faint" title={clause(message)}>
        As above
      </span>
    ) : (
      <span class="muted">{message && clause(message)}</span>
    )}
  </span>
);

function Queue({ jobs }: { jobs: Job[] }) {
  return (
    <Table<Job>
      label="The queue"
      rows={jobs}
      keyOf={({ id }) => id}
      fixedOrder
      columns={[
        figure("Place", (job) => job.place),
        ...jobColumns((job: Job) => job),
        new Set(jobs.flatMap(({ pool }) => pool ?? [])).size > 1 && { title: "Pool", cell: ({ pool }) => pool },
        jobs.some(({ tier }) => tier !== "normal") && { title: "Tier", minor: true, cell: ({ tier }) => tier },
        {
          title: "Age",
          minor: true,
          kind: "figure",
          hint: "Since it was submitted",
          cell: ({ submitted }) => since(submitted),
        },
        { title: "Starts", kind: "figure", hint: "“Within” is a promise, and “about” an estimate", cell: start },
        { title: "Why it waits", kind: "prose", cell: (job) => why(job, jobs[jobs.indexOf(job) - 1]) },
      ]}
    />
  );
}

export function QueueView() {
  const query = useRowsQuery();
  const queue = useLive(() => answer(api.GET("/api/v1/line", { params: { query } })), [query]);
  const filtered = Boolean(query.team ?? query.user ?? query.search);
  const totals = queue.value && `${plural(queue.value.total, "job")} for ${inGpus(queue.value.gpus)}. `;
  return (
    <View
      title="Queue"
      summary={`${totals ?? ""}The order is that of this moment: each start changes it.`}
      tools={<SubmitLink />}
    >
      <div class="panel">
        <Filters />
        <Loaded from={queue}>
          {({ jobs, total }) => (
            <div>
              {total > 0 ? (
                <Queue jobs={jobs} />
              ) : (
                <Empty title={filtered ? "No waiting job matches" : "No job is waiting"} />
              )}
              <RowsPager total={total} />
            </div>
          )}
        </Loaded>
      </div>
    </View>
  );
}
