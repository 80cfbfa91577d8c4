import { useState } from "preact/hooks";
import type { Schema } from "../api/schemas";
import type { Trace } from "../charts/plot";
import { Legend, TimeChart } from "../charts/time-chart";
import { Panel } from "../components/panel";
import { Empty } from "../components/states";
import { Pager } from "../components/table";
import { colourOf, TeamName } from "../components/team";
import { inHours } from "../format/numbers";

type Series = Schema<"Series">;
export type TeamSeries = Series["teams"][number];

export const NoHistory = () => <Empty title="No data for this period">No job waited or ran in it.</Empty>;

interface ChartProps {
  series: Series;
  height?: number;
  /** False where the teams' colours are explained nearby. */
  layersInLegend?: boolean;
}

export function ClusterAllocationChart({
  series: { times, cluster, teams },
  height,
  layersInLegend = true,
}: ChartProps) {
  if (times.length === 0) return <NoHistory />;
  const traces = teams
    .filter(({ leaf, allocated }) => leaf && allocated.some(Boolean))
    .map(({ team, allocated }): Trace => ({ label: team, colour: colourOf(team), shape: "layer", values: allocated }));
  traces.push({ label: "Available", colour: "--muted", shape: "dashes", values: cluster.available });
  if (cluster.active.some((value) => value !== null)) {
    traces.push({ label: "Active", colour: "--ink", shape: "line", values: cluster.active });
  }
  if (cluster.lost.some(Boolean))
    traces.push({ label: "Lost work", colour: "--bad", shape: "line", values: cluster.lost });
  const legend = traces.filter(({ shape }) => layersInLegend || shape !== "layer");
  return <TimeChart label="GPUs allocated to each team" {...{ times, traces, height, legend }} />;
}

export function WaitingChart({ times, waiting, height }: { times: number[]; waiting: number[]; height?: number }) {
  if (times.length === 0) return <NoHistory />;
  const traces: Trace[] = [{ label: "Waiting", colour: "--waiting", shape: "area", values: waiting }];
  return <TimeChart label="GPUs that waiting jobs ask for" times={times} traces={traces} height={height} legend={[]} />;
}

export const allocationTraces = (team: TeamSeries, colour = colourOf(team.team)): Trace[] => [
  { label: "Allocated", colour, shape: "area", values: team.allocated },
  { label: "Guarantee", colour: "--ink", shape: "line", values: team.guarantee },
  { label: "Guarantee and share", colour: "--muted", shape: "dashes", values: team.fair_share },
];

const budgetTraces = (team: TeamSeries, colour = colourOf(team.team)): Trace[] => [
  { label: "Spent", colour, shape: "area", values: team.budget_spent?.map(inHours) ?? [] },
  { label: "Budget", colour: "--ink", shape: "line", values: team.budget?.map(inHours) ?? [] },
];

interface MultiplesProps {
  title: string;
  note: string;
  times: number[];
  teams: TeamSeries[];
  tracesOf: typeof allocationTraces;
}

const chartsAtOnce = 24;

/** A small chart for each team. */
function Multiples({ title, note, times, teams, tracesOf }: MultiplesProps) {
  const [offset, setOffset] = useState(0);
  if (!teams[0] || times.length === 0) return null;
  return (
    <Panel title={title} note={note} tools={<Legend traces={tracesOf(teams[0], "--muted")} />}>
      <div class="multiples">
        {teams.slice(offset, offset + chartsAtOnce).map((team) => (
          <div key={team.team}>
            <h3>
              <TeamName team={team.team} />
            </h3>
            <TimeChart
              label={`${title}: ${team.team}`}
              times={times}
              traces={tracesOf(team)}
              height={130}
              legend={[]}
            />
          </div>
        ))}
      </div>
      <Pager offset={offset} size={chartsAtOnce} total={teams.length} go={setOffset} />
    </Panel>
  );
}

interface TeamsProps {
  times: number[];
  teams: TeamSeries[];
}

export const AllocationCharts = (props: TeamsProps) => (
  <Multiples
    title="Against guarantees and shares"
    note="GPUs, each on its own scale"
    tracesOf={allocationTraces}
    {...props}
  />
);

export const BudgetCharts = ({ times, teams }: TeamsProps) => (
  <Multiples
    title="Against budgets"
    note="GPU-hours spent in each budget's period"
    tracesOf={budgetTraces}
    times={times}
    teams={teams.filter(({ budget }) => budget)}
  />
);
