import { computed, signal } from "@preact/signals";
import { depthOf, lastNameOf, leavesOf, parentOf } from "../format/teams";
import { address } from "../shell/route";
import { Link } from "./link";

/** In the policy's order, parents first. */
export const knownTeams = signal<string[]>([]);

// Neighbours differ in hue and in lightness, and each stands out on both themes' surfaces.
// prettier-ignore
const palette = [
  "#4c7fe0", "#ee9437", "#2fa898", "#dd6077", "#8e6ed8", "#86b544", "#54b8e2", "#d8b638",
  "#c46bbd", "#b17a56", "#3c8a5b", "#f09a94", "#5a68a8", "#d65f35", "#a9a2ee", "#7fcfae",
];

/** A colour follows the team's place in the policy, so it is the same in every view and for every user. */
const colours = computed(() => {
  const beyondPalette = (place: number) => `hsl(${Math.round(place * 137.5) % 360} 48% ${48 + (place % 3) * 8}%)`;
  const leaves = leavesOf(knownTeams.value);
  return new Map(leaves.map((team, place) => [team, palette[place] ?? beyondPalette(place)]));
});

/** Parents, and teams that the policy no longer has, are grey. */
export const colourOf = (team: string) => colours.value.get(team) ?? "#8590a3";

export const Swatch = ({ colour }: { colour: string }) => <i class="swatch" style={{ "--colour": colour }} />;

export function TeamName({ team }: { team: string }) {
  return (
    <Link class="team" title={team} to={address(`teams/${team}`)}>
      <Swatch colour={colourOf(team)} />
      <span class="name">{team}</span>
    </Link>
  );
}

/** For a row of a tree whose rows are `among`. A team goes by its last name, under its parent. */
export function TeamInTree({ team, among, to }: { team: string; among: Set<string>; to?: string }) {
  let top = team;
  while (among.has(parentOf(top))) top = parentOf(top);
  const depth = depthOf(team) - depthOf(top);
  return (
    <Link class="team" style={{ marginLeft: `${depth * 18}px` }} title={team} to={to ?? address(`teams/${team}`)}>
      <Swatch colour={colourOf(team)} />
      <span class="name">{depth > 0 ? lastNameOf(team) : team}</span>
    </Link>
  );
}
