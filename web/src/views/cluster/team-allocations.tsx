import type { Schema } from "../../api/schemas";
import { groupedBy, largest, sum } from "../../collections";
import { Panel } from "../../components/panel";
import { Empty } from "../../components/states";
import { colourOf, Swatch } from "../../components/team";
import { count } from "../../format/numbers";
import { lastNameOf, leavesOf, parentOf } from "../../format/teams";
import { setQuery } from "../../shell/route";
import { AllocationBar } from "../teams/tree";

interface Props {
  teams: Schema<"Team">[];
  singled?: string;
}

/** The map's legend. The order is the policy's, so that no team moves from under the pointer. */
export function TeamAllocations({ teams, singled }: Props) {
  const leaves = new Set(leavesOf(teams.map(({ team }) => team)));
  const rows = groupedBy(teams, ({ team }) => (leaves.has(team) ? team : undefined))
    .map(([team, inPools]) => {
      const total = (key: "held" | "borrowed" | "best_effort" | "guarantee") => sum(inPools, (one) => one[key]);
      return {
        team,
        held: total("held"),
        borrowed: total("borrowed"),
        best_effort: total("best_effort"),
        guarantee: total("guarantee"),
      };
    })
    .filter(({ team, held, guarantee }) => held > 0 || guarantee > 0 || team === singled);
  const scale = largest(rows, ({ held, guarantee }) => Math.max(held, guarantee));
  return (
    <Panel title="Teams" tools={<span class="muted">Allocated / guarantee</span>}>
      {rows.length === 0 && <Empty title="No GPU is allocated" />}
      <div class="team-allocations">
        {rows.map(({ team, ...allocation }) => (
          <button
            key={team}
            type="button"
            aria-pressed={team === singled}
            title={`Single out ${team} on the map`}
            onClick={() => setQuery({ team: team === singled ? undefined : team })}
          >
            <span class="team">
              <Swatch colour={colourOf(team)} />
              <span class="path">
                {parentOf(team) && <span class="muted">{parentOf(team)}/</span>}
                <span>{lastNameOf(team)}</span>
              </span>
            </span>
            <AllocationBar allocation={{ team, ...allocation }} scale={scale} />
            <span class="figure">
              <b>{count(allocation.held)}</b> <span class="muted">/ {count(allocation.guarantee)}</span>
            </span>
          </button>
        ))}
      </div>
    </Panel>
  );
}
