import type { Schema } from "../api/schemas";
import { Meter } from "../charts/bar";
import { JobLink, Name } from "../components/link";
import { Panel } from "../components/panel";
import { Badge } from "../components/states";
import { type Column, figure, Table } from "../components/table";
import { TeamName } from "../components/team";
import { bytes, gpuHours, ratio } from "../format/numbers";
import { jobStates, outcomes } from "../format/terms";

interface Job {
  id: number;
  label: string;
  name: string | null;
  team: string;
  user: string | null;
  gpus: number;
}

/** The columns that begin every table of jobs. */
export const jobColumns = <Row,>(jobOf: (row: Row) => Job): Column<Row>[] => [
  { title: "Job", cell: (row) => <JobLink job={jobOf(row)} /> },
  { title: "Team", cell: (row) => <TeamName team={jobOf(row).team} /> },
  { title: "User", cell: (row) => <Name of={jobOf(row).user} /> },
  figure("GPUs", (row) => jobOf(row).gpus),
];

const causes: Record<Schema<"UnderusedJob">["cause"], string> = {
  "never-worked": "It never worked",
  "set-up": "Slow set-up",
  storage: "Waiting on storage",
  network: "Waiting on the network",
  idle: "Left idle",
  "light-work": "Light work",
};

function Underused({ jobs }: { jobs: Schema<"UnderusedJob">[] }) {
  const neighbours = (row: Schema<"UnderusedJob">) => (
    <span class="several">
      {row.neighbours.map(({ id, label }) => (
        <JobLink key={id} job={{ id, label }} />
      ))}
    </span>
  );
  return (
    <Panel title="Jobs that use far less than their allocation" note="The worst first">
      <Table<Schema<"UnderusedJob">>
        label="Underused jobs"
        rows={jobs}
        keyOf={({ job }) => job.id}
        pageSize={10}
        columns={[
          ...jobColumns((row: Schema<"UnderusedJob">) => row.job),
          figure("Unused GPU-hours", (row) => row.measured - row.active, gpuHours),
          { title: "Active", cell: (row) => <Meter part={ratio(row.active, row.measured)} /> },
          figure("Peak memory", (row) => row.memory_peak, bytes),
          { title: "Main cause", cell: (row) => causes[row.cause] },
          jobs.some((row) => row.neighbours.length > 0) && { title: "Busy neighbours", cell: neighbours },
        ]}
      />
    </Panel>
  );
}

function Restarting({ jobs }: { jobs: Schema<"RestartingJob">[] }) {
  return (
    <Panel title="Jobs that restart without finishing" note="The worst first">
      <Table<Schema<"RestartingJob">>
        label="Restarting jobs"
        rows={jobs}
        keyOf={({ job }) => job.id}
        pageSize={10}
        columns={[
          ...jobColumns((row: Schema<"RestartingJob">) => row.job),
          figure("Runs", (row) => row.runs),
          figure("GPU-hours", (row) => row.allocated, gpuHours),
          figure("Lost", (row) => row.lost, gpuHours, "GPU-hours that its stops destroyed"),
          { title: "Commonest end", cell: (row) => <Badge term={outcomes[row.outcome]} /> },
          { title: "State", cell: (row) => <Badge term={jobStates[row.job.state]} /> },
        ]}
      />
    </Panel>
  );
}

export function NamedJobs({ report: { underused, restarting } }: { report: Schema<"Report"> }) {
  return (
    <>
      {underused.length > 0 && <Underused jobs={underused} />}
      {restarting.length > 0 && <Restarting jobs={restarting} />}
    </>
  );
}
