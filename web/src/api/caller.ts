import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { paths } from "../../generated/api";
import { isWithin } from "../format/teams";

export type Caller = paths["/api/v1/me"]["get"]["responses"][200]["content"]["application/json"];

export const CallerContext = createContext<Caller>({
  user: "",
  role: "read-only",
  via: "token",
  teams: [],
  manages: [],
});

export const useCaller = () => useContext(CallerContext);

// These only choose which actions to offer. The server decides.

/** Whether the caller may submit jobs, ask for exceptions and state needs. */
export const hasTeams = (caller: Caller) => caller.role !== "read-only" && caller.teams.length > 0;

export const mayReadOutput = (caller: Caller, job: { user: string }) =>
  caller.role === "administrator" || caller.user === job.user;

export const isInCharge = (caller: Caller, team: string) =>
  caller.role === "administrator" || caller.manages.some((top) => isWithin(team, top));

export const mayChange = (caller: Caller, job: { user: string; team: string }) =>
  caller.role !== "read-only" && (caller.user === job.user || isInCharge(caller, job.team));
