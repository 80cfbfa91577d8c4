import { answer, api } from "../api/client";
import { usePeriodic } from "../api/loading";
import type { Schema } from "../api/schemas";
import { allOr, Download, Menu, oneOf, optionsOf, Segments } from "../components/controls";
import { Panel } from "../components/panel";
import { usePeriod } from "../components/period";
import { Loaded, Notes } from "../components/states";
import { knownTeams } from "../components/team";
import { span } from "../format/time";
import { ClusterAllocationChart, NoHistory } from "../reports/history";
import { NamedJobs } from "../reports/named-jobs";
import { ReportSummary } from "../reports/report-summary";
import { aspects, aspectsOf, ReportTable } from "../reports/report-table";
import { route, setQuery } from "../shell/route";
import { View } from "../shell/view";

type Report = Schema<"Report">;

const groupings: Record<Report["by"], string> = {
  team: "By team",
  user: "By user",
  class: "By class",
  pool: "By pool",
  project: "By project",
  size: "By size",
};

function Breakdown({ report, by }: { report: Report; by: Report["by"] }) {
  const offered = aspectsOf(report);
  const aspect = offered.find((key) => key === route.value.query.aspect) ?? "use";
  const tools = (
    <>
      <Segments
        label="Figures"
        options={offered.map((key) => [key, aspects[key]] as const)}
        value={aspect}
        choose={(key) => setQuery({ aspect: key })}
      />
      <Menu label="Group" options={optionsOf(groupings)} value={by} choose={(key) => setQuery({ by: key })} />
    </>
  );
  return (
    <Panel title="Breakdown" note="GPU time is in GPU-hours" tools={tools}>
      <ReportTable key={`${report.by} ${aspect}`} report={report} aspect={aspect} />
    </Panel>
  );
}

export function ReportView() {
  const { bounds, picker } = usePeriod("30d");
  const { team } = route.value.query;
  const by = oneOf(groupings, route.value.query.by, "team");
  const reported = usePeriodic(
    async () => ({
      ...(await answer(api.GET("/api/v1/report", { params: { query: { ...bounds(), by, team } } }))),
      team,
    }),
    [bounds, by, team],
  );
  const history = usePeriodic(() => answer(api.GET("/api/v1/series", { params: { query: bounds() } })), [bounds]);
  const file = () =>
    api.GET("/api/v1/report", { params: { query: { ...bounds(), by, team, format: "csv" } }, parseAs: "blob" });
  const tools = (
    <>
      {picker}
      <Menu
        label="Team"
        options={allOr("All teams", knownTeams.value)}
        value={team ?? ""}
        choose={(key) => setQuery({ team: key })}
      />
      <Download ask={file}>CSV</Download>
    </>
  );
  const summary = reported.value?.has_data ? span(reported.value.from, reported.value.until) : "For any period.";
  return (
    <View title="Report" summary={summary} tools={tools}>
      <Loaded from={reported}>
        {(report) =>
          report.has_data ? (
            <>
              <ReportSummary report={report} team={report.team} />
              {!team && (
                <Panel title="GPUs allocated" note="By team">
                  <Loaded from={history}>{(series) => <ClusterAllocationChart series={series} />}</Loaded>
                </Panel>
              )}
              <Breakdown report={report} by={by} />
              <NamedJobs report={report} />
              <Notes notes={report.notes} />
            </>
          ) : (
            <NoHistory />
          )
        }
      </Loaded>
    </View>
  );
}
