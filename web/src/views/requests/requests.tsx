import { allPages, api } from "../../api/client";
import { useLive } from "../../api/loading";
import type { Schema } from "../../api/schemas";
import { Panel } from "../../components/panel";
import { Badge, Empty, Loaded } from "../../components/states";
import { Table } from "../../components/table";
import { TeamName } from "../../components/team";
import { clause } from "../../format/terms";
import { View } from "../../shell/view";
import { Ask } from "./ask";
import { RequestCard, requestStates, historyOf } from "./card";

type Request = Schema<"Request">;

export async function loadRequests(query: { open?: boolean }): Promise<Request[]> {
  const pages = await allPages((after) => api.GET("/api/v1/requests", { params: { query: { ...query, after } } }));
  return pages.flatMap(({ requests }) => requests);
}

const isPending = ({ state }: Request) => state === "pending";
export const isGranted = ({ state }: Request) => ["approved", "active", "suspended"].includes(state);

export function Cards({ title, requests }: { title: string; requests: Request[] }) {
  if (requests.length === 0) return null;
  return (
    <Panel title={title}>
      {requests.map((request) => (
        <RequestCard key={request.id} request={request} />
      ))}
    </Panel>
  );
}

function ClosedRequests({ requests }: { requests: Request[] }) {
  if (requests.length === 0) return null;
  const history = (request: Request) =>
    historyOf(request).map((step) => (
      <p key={step} class="muted">
        {step}
      </p>
    ));
  return (
    <Panel title="History">
      <Table<Request>
        label="Closed requests"
        rows={[...requests].reverse()}
        keyOf={({ id }) => id}
        pageSize={20}
        columns={[
          {
            title: "Request",
            kind: "prose",
            cell: ({ id, text }) => (
              <>
                <span class="muted">#{id}</span> {clause(text)}
              </>
            ),
          },
          { title: "Team", cell: ({ team }) => <TeamName team={team} /> },
          { title: "State", cell: ({ state }) => <Badge term={requestStates[state]} /> },
          { title: "Reason", kind: "prose", cell: ({ reason }) => reason },
          { title: "Steps", kind: "prose", cell: history },
        ]}
      />
    </Panel>
  );
}

export function RequestsView() {
  const all = useLive(() => loadRequests({}), []);
  return (
    <View title="Requests" summary="Exceptions to the policy, each with a reason and an end." tools={<Ask primary />}>
      <Loaded from={all}>
        {(requests) => (
          <>
            {requests.length === 0 && (
              <Empty title="Nobody has asked for an exception">
                A member can ask for more guarantee, limit or budget, a tier or a reservation. A manager above the team
                decides.
              </Empty>
            )}
            <Cards title="For you to decide" requests={requests.filter((request) => request.may_decide)} />
            <Cards title="Awaiting a decision" requests={requests.filter((one) => isPending(one) && !one.may_decide)} />
            <Cards title="Granted" requests={requests.filter(isGranted)} />
            <ClosedRequests requests={requests.filter((request) => !isPending(request) && !isGranted(request))} />
          </>
        )}
      </Loaded>
    </View>
  );
}
