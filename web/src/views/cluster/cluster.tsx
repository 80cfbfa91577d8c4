import { useState } from "preact/hooks";
import { answer, api } from "../../api/client";
import { useLive, usePeriodic } from "../../api/loading";
import { Key } from "../../charts/bar";
import { distinct, groupedBy, sum } from "../../collections";
import { oneOf, optionsOf, Segments } from "../../components/controls";
import { Panel, Stat, Stats } from "../../components/panel";
import { lastDays } from "../../components/period";
import { Empty, Loaded, Notice } from "../../components/states";
import { count, percent, plural, ratio } from "../../format/numbers";
import { leavesOf } from "../../format/teams";
import { entitlements } from "../../format/terms";
import { ClusterAllocationChart, WaitingChart } from "../../reports/history";
import { route, setQuery } from "../../shell/route";
import { View } from "../../shell/view";
import { SubmitLink } from "../jobs/submit";
import { countOf, type Gpu, meanActivity, type Node, nodesOf, sizeOf } from "./gpus";
import { colourings, densityFor, NodeMap } from "./map";
import { NodeDialog } from "./node";
import { Outages } from "./outages";
import { RunningJobs } from "./running";
import { TeamAllocations } from "./team-allocations";

/** Sums of hundredths are not exact. */
const noise = 0.005;

async function load() {
  const [cluster, { teams }, backend] = await Promise.all([
    answer(api.GET("/api/v1/cluster")),
    answer(api.GET("/api/v1/teams")),
    answer(api.GET("/api/v1/backend")),
  ]);
  const nodes = nodesOf(cluster);
  return { ...cluster, nodes, gpus: nodes.flatMap((node) => node.gpus), teams, backend };
}

function Summary({ nodes, gpus, jobs, teams, waiting_jobs, waiting_gpus }: Awaited<ReturnType<typeof load>>) {
  const allocated = gpus.filter(({ state }) => state === "held");
  const read = countOf(allocated, ({ activity }) => activity !== null);
  const free = sum(nodes, (node) => node.free);
  const used = sizeOf(allocated.flatMap(({ shares }) => shares));
  const open = countOf(gpus, ({ state }) => state === "free") + allocated.length - used;
  const out = gpus.length - used - free;
  const caveats = [
    free - open > noise && `${count(free - open)} of them on closed nodes`,
    out > noise && `${count(out)} more unavailable`,
  ];
  const leaves = new Set(leavesOf(teams.map(({ team }) => team)));
  const ofLeaves = (key: "borrowed" | "best_effort") =>
    count(sum(teams, (one) => (leaves.has(one.team) ? one[key] : 0)));
  const unread = allocated.length > 0 ? "No readings" : "Nothing runs";
  return (
    <Stats>
      <Stat
        label="Allocated"
        value={count(used)}
        unit={`of ${plural(gpus.length, "GPU")}`}
        note={`${percent(ratio(used, gpus.length))}, by ${plural(jobs.length, "job")}`}
      />
      <Stat label="Free" value={count(free)} note={caveats.filter(Boolean).join("; ") || "All are in service"} />
      <Stat
        label="Beyond guarantees"
        value={ofLeaves("borrowed")}
        note={`and ${ofLeaves("best_effort")} best-effort`}
      />
      <Stat
        label="Activity"
        value={percent(meanActivity(allocated))}
        note={read > 0 ? `of ${plural(read, "GPU")} measured` : unread}
      />
      <Stat
        label="Idle"
        value={count(read > 0 ? countOf(allocated, ({ idle }) => idle) : null)}
        note={read > 0 ? "Allocated, and doing nothing" : unread}
      />
      <Stat
        label="Waited for"
        value={count(waiting_gpus)}
        note={<a href="#/line">{plural(waiting_jobs, "job")} in the queue</a>}
      />
    </Stats>
  );
}

function marksOf(colouring: keyof typeof colourings, nodes: Node[], gpus: Gpu[]) {
  const any = (state: Gpu["state"]) => gpus.some((gpu) => gpu.state === state);
  const levels = { "active-0": "Under 25%", "active-1": "From 25%", "active-2": "From 50%", "active-3": "From 75%" };
  return {
    ...(colouring === "team" ? entitlements : { ...levels, unmeasured: "No reading" }),
    idle: "Idle",
    free: "Free",
    out: any("out") && "Out of service",
    foreign: any("foreign") && "Used outside allot",
    reserved: nodes.some((node) => node.reservation) && "Reserved node",
  };
}

function Maps({ nodes, gpus, singled }: { nodes: Node[]; gpus: Gpu[]; singled?: string }) {
  const [opened, open] = useState<string>();
  const node = nodes.find(({ name }) => name === opened);
  const colouring = oneOf(colourings, route.value.query.colour, "team");
  const pools = groupedBy(nodes, ({ pool }) => pool);
  const describe = (some: Node[]) =>
    [plural(some.length, "node"), ...distinct(some.flatMap(({ model }) => model ?? []))].join(" · ");
  const density = densityFor(nodes.length);
  const choose = (colour: string) => setQuery({ colour });
  return (
    <Panel
      title="GPUs by node"
      note={describe(nodes)}
      tools={<Segments label="Colour by" options={optionsOf(colourings)} value={colouring} choose={choose} />}
    >
      {nodes.length === 0 && <Empty title="There are no nodes">The back end has not reported any.</Empty>}
      {pools.map(([pool, own]) => (
        <div key={pool}>
          {pools.length > 1 && (
            <h3 class="pool">
              {pool} <span class="muted">{describe(own)}</span>
            </h3>
          )}
          <NodeMap
            label={`Nodes of the pool ${pool}`}
            nodes={own}
            density={density}
            {...{ colouring, singled, open }}
          />
        </div>
      ))}
      <Key marks={marksOf(colouring, nodes, gpus)} />
      {density === "roomy" && <RunningJobs gpus={gpus} />}
      {node && <NodeDialog node={node} close={() => open(undefined)} />}
    </Panel>
  );
}

function LastWeek() {
  const week = usePeriodic(() => answer(api.GET("/api/v1/series", { params: { query: lastDays(7) } })), []);
  return (
    <div class="beside even">
      <Panel title="GPUs allocated" note="The last 7 days">
        <Loaded from={week}>
          {(series) => <ClusterAllocationChart series={series} height={170} layersInLegend={false} />}
        </Loaded>
      </Panel>
      <Panel title="GPUs waited for">
        <Loaded from={week}>
          {({ times, cluster }) => <WaitingChart times={times} waiting={cluster.waiting} height={170} />}
        </Loaded>
      </Panel>
    </div>
  );
}

export function ClusterView() {
  const cluster = useLive(load, []);
  const singled = route.value.query.team;
  return (
    <View title="Cluster" tools={<SubmitLink />}>
      <Loaded from={cluster}>
        {(now) => (
          <>
            {now.backend.trouble && <Notice tone="bad">Nothing is being decided: {now.backend.trouble}</Notice>}
            {now.backend.observes && <Notice>allot only observes this cluster. It starts and stops nothing.</Notice>}
            <Summary {...now} />
            <Outages nodes={now.nodes} />
            <div class="beside even">
              <Maps nodes={now.nodes} gpus={now.gpus} singled={singled} />
              <TeamAllocations teams={now.teams} singled={singled} />
            </div>
            <LastWeek />
          </>
        )}
      </Loaded>
    </View>
  );
}
