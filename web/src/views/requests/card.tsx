import { answer, api } from "../../api/client";
import type { Schema } from "../../api/schemas";
import { Action } from "../../components/dialog";
import { Field } from "../../components/fields";
import type { Entries } from "../../components/form";
import { Badge, Notice } from "../../components/states";
import { TeamName } from "../../components/team";
import { clause, sentence, type Term } from "../../format/terms";
import { moment, span } from "../../format/time";

type Request = Schema<"Request">;

export const requestStates: Record<Schema<"RequestState">, Term> = {
  pending: ["Pending", "warn"],
  approved: ["Approved", "busy"],
  active: ["Active", "good"],
  suspended: ["Suspended", "bad"],
  denied: ["Denied", "bad"],
  withdrawn: ["Withdrawn", "plain"],
  lapsed: ["Lapsed", "plain"],
  expired: ["Expired", "plain"],
  ended: ["Ended", "plain"],
};

/** The open requests that touch a team or a job. */
export function Mentions({ mentions = [] }: { mentions?: Schema<"RequestMentions"> }) {
  return mentions.map(({ request, state, text }) => (
    <Notice key={request}>
      <Badge term={requestStates[state]} />
      <p>
        {sentence(text)} <a href="#/requests">See the requests</a>
      </p>
    </Notice>
  ));
}

/** What people have done with it. */
export const historyOf = ({ steps }: Request) =>
  steps.flatMap(({ state, by, time, note }) => {
    const what = state === "pending" ? "Asked" : requestStates[state][0];
    return by ? `${what} by ${by} on ${moment(time)}${note ? `: “${note}”` : ""}` : [];
  });

const decisions = {
  approve: { button: "Approve", done: "approved" },
  deny: { button: "Deny", done: "denied" },
  withdraw: { button: "Withdraw", done: "withdrawn" },
  end: { button: "End", done: "ended" },
};

/** Those that have too little are shown only to explain why there is no other. */
function Sources({ sources }: { sources: Request["sources"] }) {
  const ample = sources.filter(({ enough }) => enough);
  // To take from another team is a choice, so it is never the default.
  const spare = ample.find(({ gives_up }) => !gives_up);
  return (
    <fieldset class="wide">
      <legend>Out of</legend>
      <div class="options">
        {(ample.length > 0 ? ample : sources).map(({ team, text, enough }) => (
          <label key={team} class="option">
            <input
              type="radio"
              name="out_of"
              value={team}
              disabled={!enough}
              defaultChecked={team === spare?.team}
              required
            />
            <span>
              <b>{team === "/" ? "The cluster" : team}</b>
              <span class="muted">{clause(text)}</span>
            </span>
          </label>
        ))}
      </div>
      {ample.length === 0 && <Notice tone="warn">Nothing that you control has enough to spare.</Notice>}
    </fieldset>
  );
}

function Decision({ request, verb }: { request: Request; verb: keyof typeof decisions }) {
  const { button, done } = decisions[verb];
  const approves = verb === "approve";
  async function send(entries: Entries) {
    const body = entries.texts("note", "out_of");
    await answer(api.POST(`/api/v1/requests/{id}/${verb}`, { params: { path: { id: request.id } }, body }));
    return `Request ${request.id} is ${done}.`;
  }
  const title = `${button} request ${request.id}`;
  return (
    <Action button={button} primary={approves} title={title} action={button} danger={!approves} send={send}>
      <p class="wide">
        {clause(request.text)} for {request.team}, from {span(request.from, request.until)}.
      </p>
      <blockquote class="wide">{request.reason}</blockquote>
      {approves && <Sources sources={request.sources} />}
      <Field label="Note" name="note" placeholder="Optional" wide />
    </Action>
  );
}

export function RequestCard({ request }: { request: Request }) {
  const { id, state, text, team, reason, out_of, deciders, trouble } = request;
  const history = [
    ...historyOf(request),
    state === "pending" && !request.may_decide && `Awaits ${[...deciders, "an administrator"].join(" or ")}`,
    out_of && `Out of ${out_of === "/" ? "the cluster" : out_of}`,
  ];
  return (
    <article class="request" aria-label={`Request ${id}`}>
      <div>
        <header>
          <span class="muted">#{id}</span>
          <h3>{clause(text)}</h3>
          <TeamName team={team} />
          <Badge term={requestStates[state]} />
          <span class="muted">{span(request.from, request.until)}</span>
        </header>
        <blockquote>{reason}</blockquote>
        <p class="muted">{history.filter(Boolean).join(" · ")}</p>
        {trouble && <Notice tone="warn">{sentence(trouble)}</Notice>}
      </div>
      <div class="tools">
        {request.may_withdraw && <Decision request={request} verb="withdraw" />}
        {request.may_end && <Decision request={request} verb="end" />}
        {request.may_decide && <Decision request={request} verb="deny" />}
        {request.may_decide && <Decision request={request} verb="approve" />}
      </div>
    </article>
  );
}
