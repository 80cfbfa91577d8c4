import type { Schema } from "../../api/schemas";
import { Bar, Key, Meter } from "../../charts/bar";
import { largest } from "../../collections";
import { Panel } from "../../components/panel";
import { Badge } from "../../components/states";
import { figure, Table } from "../../components/table";
import { colourOf, TeamInTree } from "../../components/team";
import { amount, count, duration, percent, ratio } from "../../format/numbers";
import { isTree } from "../../format/teams";
import { entitlements } from "../../format/terms";

type Team = Schema<"Team">;

function Budget({ team: { team, budget } }: { team: Team }) {
  if (!budget) return null;
  const text = `${amount(budget.spent)} of ${amount(budget.gpu_hours)}`;
  if (budget.left <= 0) return <Badge term={[`Spent: ${text}`, "bad"]} />;
  return <Meter part={ratio(budget.spent, budget.gpu_hours)} colour={colourOf(team)} text={text} />;
}

type Allocation = Pick<Team, "team" | "held" | "borrowed" | "best_effort" | "guarantee">;

export function AllocationBar({ allocation, scale }: { allocation: Allocation; scale: number }) {
  const { team, held, borrowed, best_effort, guarantee } = allocation;
  return (
    <Bar
      parts={[
        [held - borrowed - best_effort, "guaranteed"],
        [borrowed, "borrowed"],
        [best_effort, "best-effort"],
      ]}
      scale={scale}
      mark={guarantee}
      colour={colourOf(team)}
    />
  );
}

/** The teams of one pool as they stand now. Use is counted over the last `window` seconds. */
export function TeamTree({ title, teams, window }: { title: string; teams: Team[]; window: number }) {
  const names = new Set(teams.map(({ team }) => team));
  const scale = largest(teams, ({ held, guarantee }) => Math.max(held, guarantee));
  const widestShare = largest(teams, ({ use, share }) => Math.max(use, share));
  return (
    <Panel title={title} note="In GPUs">
      <Table<Team>
        label={title}
        rows={teams}
        keyOf={({ team }) => team}
        fixedOrder={isTree([...names])}
        columns={[
          { title: "Team", cell: ({ team }) => <TeamInTree team={team} among={names} /> },
          {
            title: "Against its guarantee",
            kind: "bar",
            cell: (team) => <AllocationBar allocation={team} scale={scale} />,
          },
          figure("Allocated", (team) => team.held),
          figure("Guarantee", (team) => team.guarantee),
          teams.some(({ limit }) => limit !== null) && figure("Limit", (team) => team.limit),
          figure("Borrowed", (team) => team.borrowed, count, "Charged GPUs beyond its guarantee"),
          figure("Lent", (team) => team.lent, count, "Of its guarantee, what is allocated to others"),
          figure("Waiting", (team) => team.waiting_gpus, count, "What its waiting jobs ask for"),
          figure("Share", (team) => team.share, percent, "Its weight among its siblings"),
          {
            title: `Use in ${duration(window)}`,
            hint: "Its part of what the siblings used beyond their guarantees. The tick is its share.",
            rank: ({ use }) => use,
            cell: ({ team, use, share }) => (
              <Meter part={use} mark={share} scale={widestShare} colour={colourOf(team)} />
            ),
          },
          teams.some(({ budget }) => budget) && { title: "Budget, GPU-hours", cell: (team) => <Budget team={team} /> },
        ]}
      />
      <Key marks={{ ...entitlements, borrowed: "Borrowed", tick: "Guarantee, or share" }} />
    </Panel>
  );
}
