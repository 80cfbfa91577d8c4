import type { Schema } from "../api/schemas";
import { Bar, Key, Meter } from "../charts/bar";
import { largest } from "../collections";
import { Name } from "../components/link";
import { type Column, figure, Table } from "../components/table";
import { colourOf, TeamInTree } from "../components/team";
import { bytes, count, duration, gpuHours, type Maybe, percent, ratio, unknown } from "../format/numbers";
import { isTree } from "../format/teams";
import { capital } from "../format/terms";

type Report = Schema<"Report">;
type Row = Schema<"ReportRow">;
type Columns = (Column<Row> | false)[];

export const aspects = { use: "Use", guarantees: "Guarantees and shares", waits: "Waits and stops", idle: "Idle time" };
export type Aspect = keyof typeof aspects;

export const aspectsOf = ({ rows }: Report) =>
  (Object.keys(aspects) as Aspect[]).filter(
    (key) => key !== "guarantees" || rows.some((row) => row.guaranteed !== null),
  );

const hours = (title: string, of: (row: Row) => Maybe, hint?: string) => figure(title, of, gpuHours, hint);
const colourIn = ({ by }: Report, { name }: Row) => (by === "team" && name ? colourOf(name) : undefined);

function meter(report: Report, title: string, of: (row: Row) => Maybe, hint?: string): Column<Row> {
  return { title, hint, rank: of, cell: (row) => <Meter part={of(row)} colour={colourIn(report, row)} /> };
}

function metOf(title: string, met: (row: Row) => number, all: (row: Row) => number, hint?: string): Column<Row> {
  const cell = (row: Row) =>
    all(row) > 0 ? `${count(met(row))} of ${count(all(row))}` : <span class="faint">{unknown}</span>;
  return { title, hint, cell, kind: "figure", rank: (row) => ratio(met(row), all(row)) };
}

function use(report: Report): Columns {
  const scale = largest(report.rows, (row) => row.allocated);
  const measured = report.total.active !== null;
  const picture = (row: Row) => {
    const active = row.active ?? 0;
    const parts: Parameters<typeof Bar>[0]["parts"] = [
      [active, "guaranteed"],
      [row.measured - active, "pale"],
      [row.allocated - row.measured, measured ? "unmeasured" : "guaranteed"],
    ];
    return (
      row !== report.total && (
        <Bar parts={measured ? parts : parts.slice(2)} scale={scale} colour={colourIn(report, row)} />
      )
    );
  };
  return [
    { title: "GPU time", kind: "bar", cell: picture },
    hours("Allocated", (row) => row.allocated),
    hours("Charged", (row) => row.charged),
    hours("Lost", (row) => row.lost, "Of the time allocated, the work that stops destroyed"),
    measured && hours("Active", (row) => row.active),
    measured &&
      figure("Utilization", (row) => ratio(row.active, row.measured), percent, "Active, of the time that was measured"),
    report.total.memory_allocated !== null &&
      figure("Memory allocated", (row) => row.memory_allocated, bytes, "The mean for one GPU"),
    report.total.memory_used !== null && figure("Memory used", (row) => row.memory_used, bytes, "The mean for one GPU"),
    report.total.memory_peak !== null &&
      figure("Peak", (row) => row.memory_peak, bytes, "The most memory used on one GPU"),
  ];
}

function guarantees(report: Report): Columns {
  const hasFairShare = report.total.owed !== null;
  const reserves = Boolean(report.total.reserved);
  return [
    hours("Guaranteed", (row) => row.guaranteed),
    meter(report, "Guarantee used", (row) => ratio(row.guarantee_used, row.guaranteed)),
    reserves && hours("Reserved", (row) => row.reserved),
    reserves && meter(report, "Reservation used", (row) => ratio(row.reserved_used, row.reserved)),
    hours("Borrowed", (row) => row.borrowed, "Charged time beyond the guarantee"),
    report.rows.concat(report.total).some((row) => row.borrowed_inside) &&
      hours("Borrowed inside", (row) => row.borrowed_inside, "What the teams below it borrowed from their own branch"),
    hours("Lent", (row) => row.lent, "Unused guarantee that was allocated to other runs"),
    hasFairShare &&
      hours("Fair share", (row) => row.owed, "Its guarantee and share, or what it asked for if that is less"),
    hasFairShare && meter(report, "Fair share delivered", (row) => ratio(row.owed_delivered, row.owed)),
    metOf(
      "Late guarantees",
      (row) => row.guaranteed_jobs_late,
      (row) => row.guaranteed_jobs,
      "Jobs within the guarantee that did not start in time",
    ),
    metOf(
      "Bursts served",
      (row) => row.bursts_served,
      (row) => row.bursts,
      "Jobs above the guarantee that started promptly",
    ),
  ];
}

function waits({ total }: Report): Columns {
  const causes = (row: Row) => Object.entries(row.stops_by_outcome).map(([cause, runs]) => `${count(runs)} ${cause}`);
  const stops = figure<Row>("Stops", (row) => row.stops);
  return [
    figure("Jobs", (row) => row.jobs),
    figure("Finished", (row) => row.finished),
    figure("Failed", (row) => row.failed),
    figure("Mean wait", (row) => row.wait?.mean, duration),
    figure("Median", (row) => row.wait?.p50, duration),
    figure("p90", (row) => row.wait?.p90, duration, "9 in 10 jobs waited no longer"),
    figure("p99", (row) => row.wait?.p99, duration, "99 in 100 jobs waited no longer"),
    { ...stops, cell: (row) => <span title={causes(row).join(", ")}>{stops.cell(row)}</span> },
    total.deadlines > 0 &&
      metOf(
        "Deadlines met",
        (row) => row.deadlines_met,
        (row) => row.deadlines,
      ),
    total.service_demand > 0 &&
      figure("Service demand met", (row) => ratio(row.service_demand_met, row.service_demand), percent),
  ];
}

function idle(report: Report): Columns {
  return [
    hours("Measured", (row) => row.measured, "The allocated time whose activity is known"),
    hours("Idle", (row) => row.idle, "In which a GPU did nothing at all"),
    meter(report, "Part idle", (row) => ratio(row.idle, row.measured)),
    hours("Setting up", (row) => row.set_up, "Idle before the run's first work"),
    hours("On storage", (row) => row.on_storage, "Idle while waiting for storage"),
    hours("On the network", (row) => row.on_network, "Idle while waiting for the network"),
    figure("GPUs reclaimed", (row) => row.idle_gpus_reclaimed, count, "Of runs that were ended for being idle"),
  ];
}

export function ReportTable({ report, aspect }: { report: Report; aspect: Aspect }) {
  const names = new Set(report.rows.map(({ name }) => name ?? ""));
  function nameOf(row: Row) {
    if (row === report.total) return "Total";
    if (row.name === null) return <span class="muted">No {report.by}</span>;
    return report.by === "team" ? <TeamInTree team={row.name} among={names} /> : <Name of={row.name} />;
  }
  const columns = [{ title: capital(report.by), cell: nameOf }, ...{ use, guarantees, waits, idle }[aspect](report)];
  return (
    <>
      <Table
        label={aspects[aspect]}
        columns={columns}
        rows={report.rows}
        total={report.total}
        keyOf={({ name }) => name ?? ""}
        fixedOrder={report.by === "team" && isTree([...names])}
      />
      {aspect === "use" && report.total.active !== null && (
        <Key marks={{ guaranteed: "Active", pale: "Allocated, but not active", unmeasured: "Not measured" }} />
      )}
    </>
  );
}
