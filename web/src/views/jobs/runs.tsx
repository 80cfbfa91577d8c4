import type { Schema } from "../../api/schemas";
import { Meter, Stretch } from "../../charts/bar";
import { JobLink } from "../../components/link";
import { Panel } from "../../components/panel";
import { Badge } from "../../components/states";
import { figure, Table } from "../../components/table";
import { colourOf } from "../../components/team";
import { bytes, duration, ratio } from "../../format/numbers";
import { clause, outcomes } from "../../format/terms";
import { moment, now, span } from "../../format/time";

type Run = Schema<"Run">;

function nodesOf({ nodes }: Run) {
  const parts = nodes.map(({ name, gpu, gpus }) => `${name}${gpu === undefined ? "" : `/${gpu}`}:${gpus}`);
  return (
    <span class="name" title={parts.join(" ")}>
      {parts.length > 1 ? `${parts[0] ?? ""} +${parts.length - 1}` : parts}
    </span>
  );
}

const endOf = (run: Run) => (
  <span title={run.message ? clause(run.message) : undefined}>
    <Badge term={outcomes[run.outcome]} />{" "}
    {run.for !== null && (
      <>
        for <JobLink job={{ id: run.for }} />
      </>
    )}
    {run.outcome === "finished" && run.exit_code !== null && `with ${run.exit_code}`}
  </span>
);

export function Runs({ job }: { job: Schema<"Job"> }) {
  const until = (run: Run) => run.end ?? now.value;
  const life: [number, number] = [job.submitted, job.ended ?? now.value];
  const colour = colourOf(job.team);
  const activity = (run: Run) => (
    <Meter
      part={ratio(run.active, run.measured)}
      colour={colour}
      text={run.measured > 0 ? undefined : "Not measured"}
    />
  );
  return (
    <Panel title="Runs" note="The gaps are waits">
      <div class="life">
        <div class="timeline" style={{ "--colour": colour }} aria-hidden="true">
          {job.runs.map((run) => (
            <Stretch
              key={run.number}
              from={run.start}
              until={until(run)}
              within={life}
              fill={run.tier === "best-effort" ? "best-effort" : "guaranteed"}
              title={`Run ${run.number}: ${span(run.start, until(run))}`}
            />
          ))}
        </div>
        <p class="ends muted">
          <span>Submitted {moment(job.submitted)}</span>
          <span>{job.ended === null ? "Now" : `Ended ${moment(job.ended)}`}</span>
        </p>
      </div>
      <Table<Run>
        label="Runs"
        rows={[...job.runs].reverse()}
        keyOf={({ number }) => number}
        fixedOrder
        pageSize={10}
        columns={[
          figure("Run", (run) => run.number),
          { title: "Start", cell: ({ start }) => moment(start) },
          figure("Length", (run) => until(run) - run.start, duration),
          { title: "Nodes", cell: nodesOf },
          { title: "Active", cell: activity },
          figure("Peak memory", (run) => run.peak_gpu_memory, bytes),
          job.runs.some(({ lost }) => lost > 0) && figure<Run>("Lost work", (run) => run.lost, duration),
          { title: "Outcome", cell: endOf },
        ]}
      />
    </Panel>
  );
}
