import { useState } from "preact/hooks";
import { answer, api } from "../../api/client";
import { usePeriodic } from "../../api/loading";
import type { Schema } from "../../api/schemas";
import { largest } from "../../collections";
import { JobLink, Name } from "../../components/link";
import { Panel } from "../../components/panel";
import { Empty, Loaded } from "../../components/states";
import { figure, PageTurns, Table } from "../../components/table";
import { TeamName } from "../../components/team";
import { duration, moneyIn, precisely } from "../../format/numbers";
import { moment, monthName } from "../../format/time";
import { billKinds } from "../../reports/bill-table";

type Line = Schema<"BillLine">;

function Lines({ bill, lines }: { bill: Schema<"Bill">; lines: Line[] }) {
  // Enough digits that hours times price comes to the cost.
  const digits = bill.decimals + 1 + Math.ceil(Math.log10(1 + largest(lines, ({ price }) => Math.abs(price))));
  return (
    <Table<Line>
      label="Statement"
      rows={lines}
      keyOf={(_, place) => place}
      fixedOrder
      columns={[
        { title: "Team", cell: ({ team }) => (team ? <TeamName team={team} /> : "The cluster") },
        {
          title: "Job",
          cell: ({ job, name, reservation }) => (job ? <JobLink job={{ id: job, name }} /> : reservation),
        },
        figure("Run", (line) => line.run),
        { title: "User", cell: ({ user }) => <Name of={user} /> },
        {
          title: "Kind",
          cell: ({ kind, corrects }) => (corrects ? `Correction of ${monthName(corrects)}` : billKinds[kind]),
        },
        lines.some(({ model }) => model) && { title: "Model", cell: ({ model }) => model },
        { title: "From", cell: ({ from }) => moment(from) },
        figure("For", (line) => line.until - line.from, duration),
        figure("GPU-hours", (line) => line.gpu_hours, precisely(digits)),
        lines.some((line) => line.lost_gpu_hours > 0) &&
          figure<Line>("Of them lost", (line) => line.lost_gpu_hours, precisely(digits)),
        figure("Price", (line) => line.price, moneyIn(bill.currency, bill.decimals, 6)),
        figure("Cost", (line) => line.cost, moneyIn(bill.currency, bill.decimals)),
      ]}
    />
  );
}

export function Statement({ bill, month, team }: { bill: Schema<"Bill">; month: string; team?: string }) {
  // The server pages by cursor, so the way back is the cursors that led here.
  const [trail, setTrail] = useState<number[]>([]);
  const after = trail.at(-1);
  const page = usePeriodic(
    () =>
      answer(
        api.GET("/api/v1/bills/{month}/lines", { params: { path: { month }, query: { team, after, limit: 25 } } }),
      ),
    [month, team, after],
  );
  return (
    <Panel title="Statement" note="A line for each run, kind and price">
      <Loaded from={page}>
        {({ lines, next_after }) => (
          <div>
            {lines.length > 0 ? <Lines bill={bill} lines={lines} /> : <Empty title="There are no lines" />}
            <PageTurns
              back={trail.length > 0 ? () => setTrail(trail.slice(0, -1)) : undefined}
              on={next_after === null ? undefined : () => next_after !== after && setTrail([...trail, next_after])}
            >
              Page {trail.length + 1}
            </PageTurns>
          </div>
        )}
      </Loaded>
    </Panel>
  );
}
