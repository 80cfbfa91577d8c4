import { useState } from "preact/hooks";
import { hasTeams, useCaller } from "../../api/caller";
import { answer, api } from "../../api/client";
import { useLive } from "../../api/loading";
import type { Schema } from "../../api/schemas";
import { distinct } from "../../collections";
import { Action } from "../../components/dialog";
import { ChoiceField, DurationField, Field } from "../../components/fields";
import type { Entries } from "../../components/form";
import { withAncestors } from "../../format/teams";
import { moment, now, timeAt } from "../../format/time";

type Kind = Schema<"RequestKind">;

const kinds: Record<Kind, string> = {
  guarantee: "More GPUs that the team can always get back.",
  limit: "More GPUs that the team may have at once.",
  budget: "More charged GPU-hours.",
  tier: "More GPUs at a higher tier.",
  reservation: "Whole nodes, reserved for the team.",
};

/** The other kinds are only for a team with no teams below it. */
const isForAnyTeam = (kind: string) => kind === "limit" || kind === "budget";

async function loadChoices() {
  const [{ tiers }, { teams }] = await Promise.all([
    answer(api.GET("/api/v1/policy/words")),
    answer(api.GET("/api/v1/teams")),
  ]);
  return { tiers: tiers.slice(0, tiers.indexOf("normal")), pools: distinct(teams.map(({ pool }) => pool)) };
}

interface Props {
  team?: string;
  gpus?: number;
}

function Fields({ team, gpus }: Props) {
  const leaves = useCaller().teams;
  const [kind, setKind] = useState(team && !leaves.includes(team) ? "limit" : "guarantee");
  const [chosen, choose] = useState(team ?? leaves[0]);
  const [start, setStart] = useState("");
  const { tiers = [], pools = [] } = useLive(loadChoices, []).value ?? {};
  const offered = Object.keys(kinds).filter((name) => name !== "tier" || tiers.length > 0);
  const teams = isForAnyTeam(kind) ? withAncestors(leaves) : leaves;
  return (
    <>
      <ChoiceField
        label="Kind"
        name="kind"
        options={offered}
        initial={kind}
        hint={kinds[kind as Kind]}
        onChoose={setKind}
      />
      <ChoiceField label="Team" name="team" options={teams} initial={chosen} onChoose={choose} />
      {kind === "budget" ? (
        <Field key="hours" label="GPU-hours" name="gpu_hours" type="number" min={0} step="any" required />
      ) : (
        <Field key="gpus" label="GPUs" name="gpus" type="number" min={1} defaultValue={gpus?.toString()} required />
      )}
      <DurationField
        label="Duration"
        end={(seconds) => `It expires on ${moment((start ? timeAt(start) : now.value) + seconds)}.`}
        name="for"
        defaultValue="1d"
        hint="Such as 12h or 7d. It then expires by itself."
        required
      />
      {kind === "tier" && <ChoiceField label="Tier" name="tier" options={tiers} />}
      {kind !== "tier" && kind !== "budget" && pools.length > 1 && (
        <ChoiceField label="Pool" name="pool" options={pools} />
      )}
      <Field label="Reason" name="reason" hint="Everyone can read it." required wide />
      <Field
        label="Start"
        name="from"
        type="datetime-local"
        hint="If it is empty, once it is approved."
        onText={setStart}
      />
    </>
  );
}

async function ask(entries: Entries) {
  const body = {
    ...entries.texts("team", "tier", "pool", "from", "for"),
    kind: entries.text("kind") as Kind,
    reason: entries.text("reason") ?? "",
    gpus: entries.number("gpus"),
    gpu_hours: entries.number("gpu_hours"),
  };
  const { id, deciders, until } = await answer(api.POST("/api/v1/requests", { body }));
  return `Request ${id} awaits ${[...deciders, "an administrator"].join(" or ")}. It expires on ${moment(until)}.`;
}

/** It is offered only to those who may ask, for `team` if one is given. */
export function Ask({ primary, ...prefilled }: Props & { primary?: boolean }) {
  const caller = useCaller();
  if (!hasTeams(caller) || (prefilled.team && !withAncestors(caller.teams).includes(prefilled.team))) return null;
  return (
    <Action
      button="Ask for an exception"
      primary={primary}
      title="Ask for an exception"
      action="Send request"
      send={ask}
    >
      <Fields {...prefilled} />
    </Action>
  );
}
