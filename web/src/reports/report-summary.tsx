import type { Schema } from "../api/schemas";
import { Stat, Stats } from "../components/panel";
import { count, duration, gpuHours, percent, plural, ratio } from "../format/numbers";

type Report = Schema<"Report">;

const measuredPart = ({ total }: Report) =>
  total.active === null
    ? "Activity was not measured"
    : `${percent(ratio(total.measured, total.allocated))} of allocated time measured`;

function ClusterUse({ report }: { report: Report }) {
  const { availability, capacity, occupancy, allocated, lost, utilization } = report.cluster;
  return (
    <>
      <Stat label="Availability" value={percent(availability)} note={`of ${gpuHours(capacity)} GPU-hours`} />
      <Stat
        label="Occupancy"
        value={percent(occupancy)}
        note={`${gpuHours(allocated - lost)} GPU-hours allocated${lost > 0 ? " and not lost" : ""}`}
      />
      <Stat label="Utilization" value={percent(utilization)} note={measuredPart(report)} />
    </>
  );
}

function TeamUse({ report, team }: { report: Report; team: string }) {
  const { allocated, active, measured } = report.total;
  const part = percent(ratio(allocated, report.cluster.capacity));
  return (
    <>
      <Stat
        label={`Allocated to ${team}`}
        value={gpuHours(allocated)}
        unit="GPU-hours"
        note={`${part} of the cluster's capacity`}
      />
      <Stat label="Utilization" value={percent(ratio(active, measured))} note={measuredPart(report)} />
    </>
  );
}

/** The figures of the cluster, or of the team that the report was asked for. */
export function ReportSummary({ report, team }: { report: Report; team?: string }) {
  const { total } = report;
  return (
    <Stats>
      {team ? <TeamUse report={report} team={team} /> : <ClusterUse report={report} />}
      <Stat
        label="Median wait"
        value={duration(total.wait?.p50)}
        note={total.wait ? `9 in 10 within ${duration(total.wait.p90)}` : "No job was submitted"}
      />
      <Stat
        label="Jobs"
        value={count(total.jobs)}
        note={`${count(total.failed)} failed, ${plural(total.stops, "stop")}`}
      />
      <Stat
        label="Lost work"
        value={percent(ratio(total.lost, total.allocated))}
        note={`${gpuHours(total.lost)} GPU-hours that stops destroyed`}
      />
      {total.guaranteed_jobs > 0 && (
        <Stat
          label="Late guarantees"
          value={count(total.guaranteed_jobs_late)}
          note={`of ${plural(total.guaranteed_jobs, "job")} within a guarantee`}
        />
      )}
      {total.owed !== null && (
        <Stat
          label="Fair share delivered"
          value={percent(ratio(total.owed_delivered, total.owed))}
          note={`of ${gpuHours(total.owed)} GPU-hours`}
        />
      )}
    </Stats>
  );
}
