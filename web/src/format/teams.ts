import { distinct } from "../collections";

export const isWithin = (team: string, top: string) => team === top || team.startsWith(`${top}/`);

export const depthOf = (team: string) => team.split("/").length - 1;

export const lastNameOf = (team: string) => team.slice(team.lastIndexOf("/") + 1);

/** Empty for a team at the top. */
export const parentOf = (team: string) => team.slice(0, Math.max(team.lastIndexOf("/"), 0));

/** Each team after those above it. */
export const withAncestors = (teams: string[]) =>
  distinct(teams.flatMap((team) => team.split("/").map((_, depth, names) => names.slice(0, depth + 1).join("/"))));

export function leavesOf(teams: string[]): string[] {
  const parents = new Set(teams.map(parentOf));
  return teams.filter((team) => !parents.has(team));
}

/** Rows of a tree must stay under their parents, so they cannot be reordered. */
export const isTree = (teams: string[]) => leavesOf(teams).length < teams.length;
