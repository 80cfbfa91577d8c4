import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { CallerContext } from "../api/caller";
import { connected, followChanges } from "../api/changes";
import { answer, api } from "../api/client";
import { useLive } from "../api/loading";
import { distinct } from "../collections";
import { Empty, Loaded, Notice } from "../components/states";
import { knownTeams } from "../components/team";
import { Toast } from "../components/toast";
import { messageOf } from "../format/errors";
import { moment, now } from "../format/time";
import { BillsView } from "../views/bills/bills";
import { ClusterView } from "../views/cluster/cluster";
import { InventoryView } from "../views/inventory/inventory";
import { JobView } from "../views/jobs/job";
import { JobsView } from "../views/jobs/jobs";
import { QueueView } from "../views/jobs/queue";
import { SubmitView } from "../views/jobs/submit";
import { PlansView } from "../views/plans";
import { PolicyView } from "../views/policy";
import { ReportView } from "../views/report";
import { loadRequests, RequestsView } from "../views/requests/requests";
import { TeamsView } from "../views/teams/teams";
import { route } from "./route";
import { Sidebar } from "./sidebar";
import { View } from "./view";

function viewOf(view: string, subject: string) {
  switch (view) {
    case "cluster":
      return <ClusterView />;
    case "teams":
      return <TeamsView top={subject} />;
    case "line":
      return <QueueView />;
    case "jobs":
      return subject ? <JobView id={subject} /> : <JobsView />;
    case "submit":
      return <SubmitView />;
    case "requests":
      return <RequestsView />;
    case "inventory":
      return <InventoryView />;
    case "plans":
      return <PlansView />;
    case "report":
      return <ReportView />;
    case "bills":
      return <BillsView />;
    case "policy":
      return <PolicyView />;
    default:
      return (
        <View title="Not found">
          <Empty title="There is no such view">Choose one from the menu.</Empty>
        </View>
      );
  }
}

/** A fault in one view leaves the others within reach. */
function Guarded({ view, subject }: { view: string; subject: string }) {
  const fault: unknown = useErrorBoundary(reportError)[0];
  return fault ? <Notice tone="bad">This view cannot be drawn. {messageOf(fault)}</Notice> : viewOf(view, subject);
}

/** What every view relies on. */
async function loadSetting() {
  const [caller, { teams }, requests, review] = await Promise.all([
    answer(api.GET("/api/v1/me")),
    answer(api.GET("/api/v1/teams")),
    loadRequests({ open: true }),
    answer(api.GET("/api/v1/review")),
  ]);
  const names = distinct(teams.map(({ team }) => team));
  if (names.join() !== knownTeams.peek().join()) knownTeams.value = names;
  const toDecide = requests.filter((request) => request.may_decide).length;
  return { caller, toDecide, remind: review.is_due && caller.role === "administrator" };
}

/** All that a known caller sees. */
export function Workspace() {
  useEffect(() => {
    const following = new AbortController();
    void followChanges(following.signal);
    return () => following.abort();
  }, []);
  const setting = useLive(loadSetting, []);

  // A new view takes the focus and begins at its top, as a new page would.
  const { path, subject } = route.value;
  const view = route.value.view || "cluster";
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);

  if (!setting.value || now.value === 0) return <Loaded from={{ error: setting.error }}>{() => null}</Loaded>;
  return (
    <CallerContext.Provider value={setting.value.caller}>
      <div class="workspace">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <Sidebar current={view === "submit" ? "jobs" : view} toDecide={setting.value.toDecide} />
        <main ref={main} tabIndex={-1}>
          {!connected.value && (
            <Notice tone="bad">The server does not answer. This is how things stood at {moment(now.value)}.</Notice>
          )}
          {setting.value.remind && view !== "policy" && (
            <Notice tone="warn">
              The policy is due for review. <a href="#/policy">Open the policy</a>
            </Notice>
          )}
          <Guarded key={path} view={view} subject={subject} />
        </main>
        <Toast />
      </div>
    </CallerContext.Provider>
  );
}
