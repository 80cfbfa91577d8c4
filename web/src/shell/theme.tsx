import { computed, signal } from "@preact/signals";
import { Icon } from "../components/icon";

const inStorage = "allot.theme";
const darkSystem = matchMedia("(prefers-color-scheme: dark)");
const system = signal(darkSystem.matches ? "dark" : "light");
darkSystem.addEventListener("change", ({ matches }) => (system.value = matches ? "dark" : "light"));

/** A file that is opened from an email may have no storage. */
function storage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

const chosen = signal(storage()?.getItem(inStorage));
export const theme = computed(() => chosen.value ?? system.value);
theme.subscribe((name) => (document.documentElement.dataset.theme = name));

export function ThemeSwitch() {
  const other = theme.value === "dark" ? "light" : "dark";
  // Switching back to the system's theme follows the system again.
  function change() {
    chosen.value = other === system.value ? null : other;
    if (chosen.value) storage()?.setItem(inStorage, other);
    else storage()?.removeItem(inStorage);
  }
  return (
    <button type="button" class="quiet square" aria-label={`Switch to the ${other} theme`} onClick={change}>
      <Icon name={other} />
    </button>
  );
}
