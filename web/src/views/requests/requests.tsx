import { Panel } from "../../parts/panel";
import { Badge, Empty, Loaded } from "../../parts/states";
import { Table } from "../../parts/table";
import { TeamName } from "../../parts/team";
import { allPages, api } from "../../server/api";
import { useLive } from "../../server/loading";
import type { Schema } from "../../server/schemas";
import { View } from "../../shell/view";
import { clause } from "../../words/terms";
import { Ask } from "./ask";
import { RequestCard, requestStates, storyOf } from "./card";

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

function Past({ requests }: { requests: Request[] }) {
  if (requests.length === 0) return null;
  const story = (request: Request) =>
    storyOf(request).map((step) => (
      <p key={step} class="muted">
        {step}
      </p>
    ));
  return (
    <Panel title="Past">
      <Table<Request>
        label="Past requests"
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
          { title: "History", kind: "prose", cell: story },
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
            <Past requests={requests.filter((request) => !isPending(request) && !isGranted(request))} />
          </>
        )}
      </Loaded>
    </View>
  );
}
