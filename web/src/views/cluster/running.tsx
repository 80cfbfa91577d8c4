import { Meter } from "../../charts/bar";
import { Table } from "../../components/table";
import { colourOf } from "../../components/team";
import { since } from "../../format/time";
import { jobColumns } from "../../reports/named-jobs";
import { byJob, type Gpu, type Job, meanActivity, entitlementOf } from "./gpus";

type Row = [Job, Gpu[], number];

/** A small cluster has space for its jobs under its map. */
export function RunningJobs({ gpus }: { gpus: Gpu[] }) {
  const rows = byJob(gpus);
  if (rows.length === 0) return null;
  return (
    <Table<Row>
      label="Running jobs"
      rows={rows}
      keyOf={([job]) => job.id}
      pageSize={8}
      columns={[
        ...jobColumns(([job]: Row) => job),
        { title: "Entitlement", cell: ([job]) => entitlementOf(job) },
        { title: "Activity", cell: ([job, own]) => <Meter part={meanActivity(own)} colour={colourOf(job.team)} /> },
        { title: "For", kind: "figure", cell: ([job]) => since(job.start) },
      ]}
    />
  );
}
