import { groupedBy } from "../../collections";
import { Notice } from "../../components/states";
import { count } from "../../format/numbers";
import { moment, noLaterThan, now } from "../../format/time";
import type { Node } from "./gpus";

const kinds = { drain: "Drained", maintenance: "Maintenance", failure: "Failed" };

/** The node's present or next outage, with its times. */
export function outageOf({ outage, state, empty_by }: Node): string | undefined {
  if (!outage) return undefined;
  const { kind, from, until } = outage;
  const start = from === null ? "" : ` ${from > now.value ? "from" : "since"} ${moment(from)}`;
  const end = until === null ? ", with no end set" : ` until ${moment(until)}`;
  if (state !== "draining") return `${kinds[kind]}${start}${end}.`;
  const empty = empty_by === null ? "once its runs have saved or ended" : `by ${noLaterThan(empty_by)}`;
  return `Draining${start}${end}. It will be empty ${empty}.`;
}

const mostNamed = 6;

function someOf(names: string[]): string {
  const rest = names.length - mostNamed;
  return rest > 0 ? `${names.slice(0, mostNamed).join(", ")} and ${count(rest)} more` : names.join(", ");
}

export function Outages({ nodes }: { nodes: Node[] }) {
  const outages = groupedBy(nodes, outageOf);
  if (outages.length === 0) return null;
  const others = outages.slice(mostNamed).flatMap(([, own]) => own);
  return (
    <Notice tone="warn">
      <div>
        {outages.slice(0, mostNamed).map(([words, own]) => (
          <p key={words}>
            <b>{someOf(own.map(({ name }) => name))}</b>: {words}
          </p>
        ))}
        {others.length > 0 && <p>Open a node for the times of {someOf(others.map(({ name }) => name))}.</p>}
      </div>
    </Notice>
  );
}
