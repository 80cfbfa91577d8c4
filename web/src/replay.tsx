// The file that `allot simulate --html` writes: a replay's figures, with no server behind them.
import { render } from "preact";
import type { Schema } from "./api/schemas";
import { Logo } from "./components/icon";
import { HasViews } from "./components/link";
import { Panel } from "./components/panel";
import { Notes } from "./components/states";
import { knownTeams } from "./components/team";
import { date, now, zone } from "./format/time";
import { BillTable } from "./reports/bill-table";
import { type Compared, Comparison } from "./reports/comparison";
import { BudgetCharts, ClusterAllocationChart, NoHistory, AllocationCharts, WaitingChart } from "./reports/history";
import { NamedJobs } from "./reports/named-jobs";
import { ReportSummary } from "./reports/report-summary";
import { aspects, aspectsOf, ReportTable } from "./reports/report-table";
import { ThemeSwitch } from "./shell/theme";
import { View } from "./shell/view";

interface Replay {
  title: string;
  timezone: string;
  report: Schema<"Report">;
  series: Schema<"Series">;
  compare: Compared | null;
  bill: Schema<"Bill"> | null;
}

function Figures({ report, series, compare, bill }: Replay) {
  const shown = aspectsOf(report).filter((aspect) => aspect !== "idle" || report.total.idle !== null);
  return (
    <>
      {compare && <Comparison compared={compare} />}
      <ReportSummary report={report} />
      <Panel title="GPUs allocated" note="By team">
        <ClusterAllocationChart series={series} height={260} />
      </Panel>
      <Panel title="GPUs waited for">
        <WaitingChart times={series.times} waiting={series.cluster.waiting} height={140} />
      </Panel>
      <AllocationCharts times={series.times} teams={series.teams} />
      <BudgetCharts times={series.times} teams={series.teams} />
      {shown.map((aspect) => (
        <Panel key={aspect} title={aspects[aspect]} note={aspect !== "waits" && "GPU time is in GPU-hours"}>
          <ReportTable report={report} aspect={aspect} />
        </Panel>
      ))}
      <NamedJobs report={report} />
      {bill && (
        <Panel title="Cost" note={bill.notes.join(" ")}>
          <BillTable bill={bill} />
        </Panel>
      )}
    </>
  );
}

const replay = JSON.parse(document.getElementById("data")?.textContent ?? "") as Replay;
const { from, until, has_data, notes } = replay.report;
zone.value = replay.timezone;
now.value = until;
knownTeams.value = replay.series.teams.map(({ team }) => team);

render(
  <HasViews.Provider value={false}>
    <main class="replay">
      <View
        title={replay.title}
        above={<Logo />}
        summary={`A replay by allot, from ${date(from)} to ${date(until)}. Times are in ${replay.timezone}.`}
        tools={<ThemeSwitch />}
      >
        {has_data ? <Figures {...replay} /> : <NoHistory />}
        <Notes notes={notes} />
      </View>
    </main>
  </HasViews.Provider>,
  document.getElementById("app") ?? document.body,
);
