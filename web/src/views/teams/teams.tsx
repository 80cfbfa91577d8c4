import { answer, api } from "../../api/client";
import { useLive, usePeriodic } from "../../api/loading";
import type { Schema } from "../../api/schemas";
import { TimeChart } from "../../charts/time-chart";
import { groupedBy } from "../../collections";
import { Panel, Sentences } from "../../components/panel";
import { usePeriod } from "../../components/period";
import { Empty, Loaded } from "../../components/states";
import { knownTeams } from "../../components/team";
import { isWithin, lastNameOf, parentOf } from "../../format/teams";
import { BudgetCharts, NoHistory, AllocationCharts, allocationTraces, WaitingChart } from "../../reports/history";
import { address } from "../../shell/route";
import { View } from "../../shell/view";
import { Ask } from "../requests/ask";
import { Mentions } from "../requests/card";
import { TeamTree } from "./tree";

/** Everything is within the top "". */
const isShown = (team: string, top: string) => top === "" || isWithin(team, top);

function Now({ top }: { top: string }) {
  const now = useLive(() => answer(api.GET("/api/v1/teams")), []);
  return (
    <Loaded from={now}>
      {({ teams, window }) => {
        const pools = groupedBy(teams, ({ team, pool }) => (isShown(team, top) ? pool : undefined));
        return (
          <>
            <Mentions mentions={teams.find(({ team }) => team === top)?.exceptions} />
            {pools.map(([pool, own]) => (
              <TeamTree key={pool} title={pools.length > 1 ? `Now, in ${pool}` : "Now"} teams={own} window={window} />
            ))}
          </>
        );
      }}
    </Loaded>
  );
}

function OverTime({ top, series: { times, teams } }: { top: string; series: Schema<"Series"> }) {
  if (times.length === 0) return <NoHistory />;
  const shown = teams.filter(({ team }) => isShown(team, top));
  const own = shown.find(({ team }) => team === top);
  return (
    <>
      {own && (
        <div class="beside even">
          <Panel title="GPUs allocated">
            <TimeChart label="GPUs allocated" times={times} traces={allocationTraces(own)} />
          </Panel>
          <Panel title="GPUs waited for">
            <WaitingChart times={times} waiting={own.waiting} />
          </Panel>
        </div>
      )}
      <AllocationCharts times={times} teams={shown.filter((team) => team !== own)} />
      <BudgetCharts times={times} teams={shown} />
    </>
  );
}

function Rules({ team }: { team: string }) {
  const words = useLive(() => answer(api.GET("/api/v1/policy/words")), []);
  const sentences = words.value?.teams.find((one) => one.team === team)?.sentences;
  return sentences?.length ? (
    <Panel title="What the policy says">
      <Sentences sentences={sentences} />
    </Panel>
  ) : null;
}

/** The whole tree, or the team `top` and those below it. */
export function TeamsView({ top }: { top: string }) {
  const { bounds, picker } = usePeriod("7d");
  const history = usePeriodic(() => answer(api.GET("/api/v1/series", { params: { query: bounds() } })), [bounds]);
  const parent = parentOf(top);
  const above = top && <a href={address(`teams/${parent}`)}>{parent || "Teams"}</a>;
  if (top && !knownTeams.value.includes(top)) {
    return (
      <View title={top} above={<a href="#/teams">Teams</a>}>
        <Empty title="The policy has no such team" />
      </View>
    );
  }
  const tools = (
    <>
      {top && (
        <a class="button" href={address("jobs", { team: top })}>
          Its jobs
        </a>
      )}
      <Ask team={top} />
    </>
  );
  return (
    <View title={top ? lastNameOf(top) : "Teams"} above={above} tools={tools}>
      <Now top={top} />
      <div class="section-head">
        <h2>Over time</h2>
        <div class="tools">{picker}</div>
      </div>
      <Loaded from={history}>{(series) => <OverTime top={top} series={series} />}</Loaded>
      {top && <Rules team={top} />}
    </View>
  );
}
