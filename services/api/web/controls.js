// The search box, the time range, the filter chips, export and the theme.

import { address } from "./api.js";
import { byId, field, filterButton, show } from "./dom.js";
import * as format from "./format.js";
import { apiFilters, change, chosenFilters, setting } from "./state.js";

/** @returns {"terms" | "entities"} */
export function cloudList() {
  return setting("cloud") === "entities" ? "entities" : "terms";
}

/** Makes the controls show what the address says. @returns {void} */
export function showControls() {
  const isPreset =
    !setting("to") && [...byId("range").querySelectorAll("option")].some((option) => option.value === setting("from"));
  field("q").value = setting("q");
  field("range").value = isPreset ? setting("from") : "custom";
  byId("dates").hidden = isPreset;
  for (const edge of ["from", "to"]) field(edge).value = format.localField(setting(edge));

  const chips = Object.entries(chosenFilters()).filter(([name]) => !["from", "to"].includes(name));
  const buttons = chips.map(([name, value]) =>
    filterButton(name, "", "", `${name === "q" ? "search" : name.replace("_", " ")}: ${value} ✕`),
  );
  if (!isPreset) buttons.unshift(filterButton("range", "", "", "All time ✕"));
  buttons.forEach((button) => (button.title = "Remove this filter"));
  show("chips", ...buttons);
  for (const link of byId("export").querySelectorAll("a"))
    link.href = address("export", { ...apiFilters(), format: String(link.dataset.format) }).href;
  for (const button of document.querySelectorAll("[data-cloud]"))
    button.ariaPressed = String(button.getAttribute("data-cloud") === cloudList());
}

/** @param {Element} target @returns {void} */
function clicked(target) {
  const filter = target.closest("[data-filter]");
  const [name, value] = ["data-filter", "data-value"].map((attribute) => filter?.getAttribute(attribute) ?? "");
  if (name === "range") change({ from: "", to: "" });
  else if (name) change({ [name]: setting(name) === value ? "" : value });
  else if (target.hasAttribute("data-cloud")) change({ cloud: String(target.getAttribute("data-cloud")) });
  if (!target.closest("summary")) byId("export").removeAttribute("open");
}

/** @returns {void} */
export function wireControls() {
  document.addEventListener("click", (event) => clicked(/** @type {Element} */ (event.target)));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") byId("export").removeAttribute("open");
    if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
      event.preventDefault();
      field("q").select();
    }
  });
  byId("search").addEventListener("submit", (event) => {
    event.preventDefault();
    change({ q: field("q").value.trim() });
  });
  byId("range").addEventListener("change", () => {
    if (field("range").value === "custom") byId("dates").hidden = false;
    else change({ from: field("range").value, to: "" });
  });
  for (const edge of ["from", "to"]) {
    // Not on `change`, which fires at each digit of the year.
    const apply = () =>
      field(edge).value === format.localField(setting(edge)) ||
      change({ [edge]: field(edge).value && new Date(field(edge).value).toISOString() });
    byId(edge).addEventListener("blur", apply);
    byId(edge).addEventListener("keydown", (event) => event.key === "Enter" && apply());
  }

  const page = document.documentElement;
  page.dataset.theme = localStorage.getItem("theme") ?? "";
  byId("theme").addEventListener("click", () => {
    const isDark = page.dataset.theme
      ? page.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem("theme", (page.dataset.theme = isDark ? "light" : "dark"));
  });
}
