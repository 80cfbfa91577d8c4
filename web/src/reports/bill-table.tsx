import type { Schema } from "../api/schemas";
import { Bar } from "../charts/bar";
import { largest, sum } from "../collections";
import { figure, Table } from "../components/table";
import { colourOf, TeamInTree } from "../components/team";
import { amount, moneyIn, percent, ratio } from "../format/numbers";
import { isTree, parentOf } from "../format/teams";

type Kind = Schema<"BillKind">;

export const billKinds: Record<Kind, string> = {
  charged: "Charged",
  reserved: "Reserved",
  "over-budget": "Over budget",
  "best-effort": "Best-effort",
  "unused-reservation": "Unused reservation",
  "unused-guarantee": "Unused guarantee",
  "given-away": "Given away as best-effort",
  unused: "Used by nobody",
  correction: "Correction",
};

/** A team's row, or else one of the cluster's own or the total, which have a name instead. */
interface Row {
  team?: string;
  name?: string;
  gpu_hours?: number;
  lost_gpu_hours?: number;
  cost: number;
  kinds?: Schema<"BillSum">[];
}

/** The teams whose rows add up to the bill, beside the cluster's own. */
export function topsOf({ teams }: Schema<"Bill">) {
  const names = new Set(teams.map(({ team }) => team));
  return teams.filter(({ team }) => !names.has(parentOf(team)));
}

export function BillTable({ bill, statementOf }: { bill: Schema<"Bill">; statementOf?: (team: string) => string }) {
  const money = moneyIn(bill.currency, bill.decimals);
  const teams = new Set(bill.teams.map(({ team }) => team));
  const rows: Row[] = [...bill.teams, ...bill.cluster.map(({ kind, cost }) => ({ name: billKinds[kind], cost }))];
  const tops = topsOf(bill);
  const total: Row = {
    name: "Total",
    cost: bill.cost,
    gpu_hours: sum(tops, (top) => top.gpu_hours),
    lost_gpu_hours: bill.lost_gpu_hours,
    kinds: tops.flatMap((top) => top.kinds),
  };
  const scale = largest(rows, ({ cost }) => cost);
  const costOf = (row: Row, kind: Kind) => row.kinds && sum(row.kinds, (part) => (part.kind === kind ? part.cost : 0));
  const kinds = (Object.keys(billKinds) as Kind[]).filter((kind) => rows.some((row) => costOf(row, kind)));
  const blankIfNone = (format: typeof amount) => (value: number | null | undefined) =>
    value == null ? "" : format(value);
  return (
    <Table<Row>
      label="Cost by team"
      rows={rows}
      total={total}
      keyOf={({ team, name }) => team ?? `/${name ?? ""}`}
      fixedOrder={isTree([...teams])}
      columns={[
        {
          title: "Team",
          cell: ({ team, name }) => (team ? <TeamInTree team={team} among={teams} to={statementOf?.(team)} /> : name),
        },
        {
          title: "Part of the bill",
          kind: "bar",
          cell: (row) =>
            row !== total && <Bar parts={[[row.cost, "guaranteed"]]} scale={scale} colour={colourOf(row.team ?? "")} />,
        },
        figure("Part", (row) => ratio(row.cost, bill.cost), percent),
        figure("Charged GPU-hours", (row) => row.gpu_hours, blankIfNone(amount)),
        bill.lost_gpu_hours > 0 &&
          figure<Row>(
            "Lost GPU-hours",
            (row) => row.lost_gpu_hours,
            blankIfNone(amount),
            "Billed, but destroyed by a stop",
          ),
        ...(kinds.length > 1 ? kinds : []).map((kind) =>
          figure<Row>(billKinds[kind], (row) => costOf(row, kind), blankIfNone(money)),
        ),
        { ...figure<Row>("Cost", (row) => row.cost), cell: (row) => <b>{money(row.cost)}</b> },
      ]}
    />
  );
}
