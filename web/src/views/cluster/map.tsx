import { type Signal, useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { groupedBy } from "../../collections";
import { Badge } from "../../components/states";
import { colourOf, Swatch } from "../../components/team";
import { count, inGpus, plural } from "../../format/numbers";
import { activityInWords, byJob, type Gpu, type Node, nodeStates, entitlementOf, sizeOf } from "./gpus";
import { outageOf } from "./outages";

export const colourings = { team: "Team", activity: "Activity" };

/** The fewer the nodes, the larger each is drawn. */
export function densityFor(nodes: number) {
  if (nodes <= 24) return "roomy";
  if (nodes <= 72) return "easy";
  return nodes <= 300 ? "snug" : "dense";
}

interface Looks {
  colouring: keyof typeof colourings;
  /** The team whose GPUs stand out. */
  singled?: string;
}

function cell({ state, occupant, shares, activity, idle }: Gpu, { colouring, singled }: Looks) {
  const back = singled && !shares.some(({ job }) => job.team === singled) ? " back" : "";
  if (!occupant) return <i class={`gpu ${state}${back}`} />;
  const marks = `${idle ? " idle" : ""}${back}`;
  if (colouring === "team") {
    return <i class={`gpu ${occupant.standing}${marks}`} style={{ "--colour": colourOf(occupant.team) }} />;
  }
  if (activity === null) return <i class={`gpu unmeasured${back}`} />;
  return <i class={`gpu active-${Math.min(3, Math.floor(activity * 4))}${marks}`} />;
}

function inWords({ name, state, gpus, free, reservation }: Node): string {
  const teams = groupedBy(
    gpus.flatMap(({ shares }) => shares),
    ({ job }) => job.team,
  ).map(([team, allocated]) => `${count(sizeOf(allocated))} for ${team}`);
  const availability = `${free} of ${plural(gpus.length, "GPU")} free`;
  return [name, state !== "up" && state, reservation && "reserved", availability, ...teams].filter(Boolean).join(", ");
}

/** The memo spares the map's thousands of cells when only the focus has moved. */
function Cells({ gpus, colouring, singled }: Looks & { gpus: Gpu[] }) {
  return useMemo(() => <span>{gpus.map((gpu) => cell(gpu, { colouring, singled }))}</span>, [gpus, colouring, singled]);
}

interface Pointed {
  name: string;
  box: DOMRect;
}

/** Apart from the map, so that moving the pointer does not draw the map again. */
function NodeTip({ nodes, pointed }: { nodes: Node[]; pointed: Signal<Pointed | undefined> }) {
  const { name, box } = pointed.value ?? {};
  const node = nodes.find((one) => one.name === name);
  if (!node || !box) return null;
  const across = { left: `${Math.max(8, Math.min(box.left, innerWidth - 400))}px` };
  const down =
    box.top > innerHeight / 2 ? { bottom: `${innerHeight - box.top + 4}px` } : { top: `${box.bottom + 4}px` };
  return (
    <div class="tip of-node" style={{ ...across, ...down }} aria-hidden="true">
      <p>
        <strong>{node.name}</strong>
        {node.state === "up" ? <span class="muted">{node.free} free</span> : <Badge term={nodeStates[node.state]} />}
      </p>
      {node.outage && <p>{outageOf(node)}</p>}
      {node.reservation && <p>Reserved for {node.reservation}</p>}
      {byJob(node.gpus).map(([job, gpus, size]) => (
        <p key={job.id}>
          <span class="team">
            <Swatch colour={colourOf(job.team)} />
            {job.team} · {job.label}
          </span>
          <span class="muted">
            {inGpus(size)}, {entitlementOf(job).toLowerCase()}, {activityInWords(gpus)}
          </span>
        </p>
      ))}
    </div>
  );
}

/** The map is one stop of the Tab key, and the arrow keys move about in it. */
function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }) {
  const tiles = [...event.currentTarget.querySelectorAll("button")];
  const here = tiles.indexOf(event.target as HTMLButtonElement);
  const columns = getComputedStyle(event.currentTarget).gridTemplateColumns.split(" ").length;
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
  const step = { ...steps, Home: -here, End: tiles.length - 1 - here }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  tiles[here + step]?.focus();
}

interface Props extends Looks {
  label: string;
  nodes: Node[];
  density: ReturnType<typeof densityFor>;
  open: (node: string) => void;
}

export function NodeMap({ label, nodes, density, open, ...looks }: Props) {
  const pointed = useSignal<Pointed>();
  const visited = useSignal<string>();
  const stop = nodes.find(({ name }) => name === visited.value) ?? nodes[0];
  const point = (name: string, tile: HTMLElement) => (pointed.value = { name, box: tile.getBoundingClientRect() });
  const unpoint = () => (pointed.value = undefined);
  return (
    <>
      <div
        class={`map ${density}`}
        role="toolbar"
        aria-label={label}
        onKeyDown={moveFocus}
        onPointerLeave={unpoint}
        onWheel={unpoint}
        onFocusOut={unpoint}
      >
        {nodes.map((node) => (
          <button
            key={node.name}
            type="button"
            class={`node ${node.state}${node.reservation ? " reserved" : ""}`}
            aria-label={inWords(node)}
            tabIndex={node === stop ? 0 : -1}
            onPointerEnter={(event) => point(node.name, event.currentTarget)}
            onFocus={(event) => {
              visited.value = node.name;
              point(node.name, event.currentTarget);
            }}
            onClick={() => open(node.name)}
          >
            <span>{node.name}</span>
            <Cells gpus={node.gpus} {...looks} />
          </button>
        ))}
      </div>
      <NodeTip nodes={nodes} pointed={pointed} />
    </>
  );
}
